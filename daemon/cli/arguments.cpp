#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>

#include <csignal>

#include "base/error.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/help_text.hpp"
#include "cli/terminal.hpp"
#include "steps/guard.hpp"

namespace tierd {
namespace {

using Command = int (*)(const Invocation&);

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "tierd " TIERD_VERSION);
    app_.add_option("--config", call_.paths.config_file, std::string("Default: ") + kDefaultConfigPath)
        ->type_name("FILE");
    app_.add_option("--state-dir", call_.paths.state_dir, "Default: " + call_.paths.state_dir)->type_name("DIR");
    app_.add_option("--runtime-dir", call_.paths.runtime_dir, "Default: " + call_.paths.runtime_dir)->type_name("DIR");
    app_.fallthrough()->require_subcommand(0, 1);
    app_.description(help_text("").summary)->footer(help_text("").footer);

    dry_run(add(app_, "run", run_command));
    auto* status = json(on_pool(add(app_, "status", status_command)));
    status->add_flag("--verbose", call_.verbose, "Also show the kernel, the read policy, and tables of the devices");
    status->add_flag("--watch", call_.watch, "Keep showing each device's latency and share of reads");
    auto* plan = json(on_pool(add(app_, "plan", plan_command)));
    auto* disks = plan->add_option("--add", call_.add, "As if these disks were added, such as ssd:500G,ssd:500G")
                      ->check(refuse_empty)
                      ->type_name("DISKS");
    for_a_time(plan)->get_option("--for")->needs(disks)->description(
        "Watch reads for this long, to predict the SSDs' share");
    dry_run(json(on_pool(add(app_, "apply", apply_command))));
    json(on_pool(add(app_, "measure", measure_command)));
    add_where();
    for_a_time(json(on_pool(add(app_, "hot", hot_command))));
    on_paths(dry_run(json(add(app_, "promote", promote_command))));
    on_paths(dry_run(json(add(app_, "demote", demote_command))));
    add_drain();
    json(on_pool(add(app_, "restore", restore_command)));
    auto* migrate = dry_run(json(on_pool(add(app_, "migrate", migrate_command))));
    auto* check_kernel =
        migrate->add_option("--check-kernel", call_.kernel_release, "Say what an installed kernel would lose")
            ->check(refuse_empty)
            ->type_name("RELEASE");
    migrate->add_option("--root", call_.root, "Where that kernel is installed, if not in /")
        ->needs(check_kernel)
        ->type_name("DIR");
    for_a_time(on_pool(add(app_, "pause", pause_command)));
    on_pool(add(app_, "resume", resume_command));
    for_a_time(on_pool(add(app_, "pin", pin_command), true))
        ->add_option("POLICY", call_.policy, "pid, round-robin[:BYTES], devid:N, queue or queue-adaptive")
        ->required();
    on_pool(add(app_, "unpin", unpin_command));
    add_history();
    on_pool(add(app_, "init", init_command))->add_flag("--write", call_.write, "Save it, without overwriting anything");
    add(*describe(app_, "config")->require_subcommand(1), "check", config_check_command)
        ->add_option("FILE", call_.candidate, "A candidate, to check on its own")
        ->check(refuse_empty);
    add(*describe(app_, "hooks")->require_subcommand(1), "test", hooks_test_command);
    check_ = on_pool(add(app_, "check", check_command));
    describe(app_, "help")->prefix_command()->fallthrough(false);
    app_.add_subcommand("guard")->group("")->callback(
        [this] { chosen_ = [](const Invocation& call) { return serve_as_guard(call.paths); }; });
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      if (!check_->parsed()) throw UsageError(error.what() + suggestion());
      say(std::string("UNKNOWN: ") + error.what());
      return kNagiosUnknown;
    }
    if (app_.got_subcommand("help")) return show_help(app_.get_subcommand("help")->remaining());
    if (chosen_ != nullptr) return chosen_(call_);
    std::cerr << app_.help();
    return kBadUsage;
  }

 private:
  CLI::App* describe(CLI::App& parent, const std::string& word) {
    words_.push_back(word);
    const HelpText text = help_text(&parent == &app_ ? word : parent.get_name() + " " + word);
    return parent.add_subcommand(word, text.summary)->footer(text.footer);
  }

  CLI::App* add(CLI::App& parent, const std::string& word, Command command) {
    return describe(parent, word)->callback([this, command] { chosen_ = command; });
  }

  int show_help(const std::vector<std::string>& words) {
    app_.clear();
    const CLI::App* command = &app_;
    std::string before;
    for (const std::string& word : words) {
      const auto found =
          command->get_subcommands([&](const CLI::App* candidate) { return candidate->get_name() == word; });
      const auto nearest = nearest_word(word, words_);
      if (found.empty())
        throw UsageError("there is no command '" + word + "'" +
                         (nearest ? "; did you mean `" + *nearest + "`?" : "; see `tierd help`"));
      before += (before.empty() ? "" : " ") + std::exchange(command, found.front())->get_name();
    }
    std::cout << command->help(before);
    return kDone;
  }

  void add_drain() {
    auto* drain = dry_run(json(add(app_, "drain", drain_command)));
    drain->add_option("DEVICE", call_.device, "A member's path, or its devid")->check(refuse_empty)->required();
    on_pool(drain)
        ->add_flag("--cancel", call_.cancel, "End the drain, so that the device is used again")
        ->excludes("--dry-run");
  }

  void add_history() {
    auto* history = json(on_pool(add(app_, "history", history_command)));
    history->add_option("--since", call_.since, "A time ago such as 2h, or a date such as '2026-01-31 18:00'")
        ->type_name("WHEN");
    history->add_option("--kind", call_.kinds, "Only these kinds of event, such as move,health")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(refuse_empty)
        ->type_name("KINDS");
    count(history, "--limit", call_.limit, "Only the latest so many");
  }

  void add_where() {
    auto* where = json(add(app_, "where", where_command));
    on_paths(where);
    auto* files = where->add_flag("--files", call_.lists_files, "List each file");
    count(where, "--depth", call_.depth, "List the folders down to this depth")->excludes(files);
    where->add_option("--sort", call_.sort, "By what lies on the HDDs (the default), or by heat")
        ->check(CLI::IsMember({"hdd", "heat"}));
    count(where, "--limit", call_.limit, "Only the first so many");
  }

  static CLI::Option* count(CLI::App* command, const std::string& option, std::optional<size_t>& value,
                            const std::string& help) {
    const auto take = [&value, option](const std::string& text) {
      value = parse_number(text);
      if (value.value_or(0) == 0) throw UsageError(option + ": '" + text + "' is not a whole number above zero");
    };
    return command->add_option_function<std::string>(option, take, help)->type_name("COUNT");
  }

  // An unset variable in a script must not widen a command to every filesystem, or to all time.
  static std::string refuse_empty(const std::string& text) { return text.empty() ? "is empty" : ""; }

  CLI::App* on_pool(CLI::App* command, bool required = false) {
    command->add_option("FS", call_.filesystem, "Any path on the filesystem, UUID=... or LABEL=...")
        ->check(refuse_empty)
        ->required(required);
    return command;
  }

  void on_paths(CLI::App* command) {
    command->add_option("PATH", call_.files, "Files or folders")->check(refuse_empty)->required();
  }

  CLI::App* for_a_time(CLI::App* command) {
    const auto take = [this](const std::string& text) {
      call_.duration = parse_duration(text);
      if (call_.duration <= 0) throw UsageError("--for needs a time above zero");
    };
    command->add_option_function<std::string>("--for", take, "End it after this long, such as 90s or 2h")
        ->check(refuse_empty)
        ->type_name("DURATION");
    return command;
  }

  CLI::App* json(CLI::App* command) {
    command->add_flag("--json", call_.json, "Print JSON");
    return command;
  }

  CLI::App* dry_run(CLI::App* command) {
    command->add_flag("--dry-run", call_.dry_run, "Say what would be done, and change nothing");
    return command;
  }

  std::string suggestion() const {
    const auto extras = app_.remaining();
    const auto nearest = extras.empty() ? std::nullopt : nearest_word(extras.front(), words_);
    if (!app_.get_subcommands().empty()) return "; see `tierd help " + app_.get_subcommands().front()->get_name() + "`";
    return nearest ? "; did you mean `tierd " + *nearest + "`?" : "; see `tierd --help`";
  }

  CLI::App app_{"", "tierd"};
  Invocation call_;
  CLI::App* check_ = nullptr;
  Command chosen_ = nullptr;
  std::vector<std::string> words_;
};

}  // namespace

int run_command_line(int argc, char** argv) {
  // A closed pipe must not end tierd between a step and the dropping of its undo record.
  signal(SIGPIPE, SIG_IGN);
  try {
    return Parser().run(argc, argv);
  } catch (const UsageError& error) {
    complain(error.what());
    return kBadUsage;
  } catch (const std::exception& error) {
    complain(error.what());
    return kFailed;
  }
}

}  // namespace tierd
