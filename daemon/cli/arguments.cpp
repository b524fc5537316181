#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>

#include <csignal>

#include "base/error.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "placement/guard.hpp"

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
    app_.footer(
        "FS is any path on a btrfs filesystem, UUID=... or LABEL=...\nExit codes: 0 done, 1 failed, 2 bad usage or "
        "config, 3 goal not reached.");

    dry_run(add(app_, "run", "Run the daemon in the foreground", run_command));
    json(on_pool(add(app_, "status", "Say whether all is well, and show the devices", status_command)))
        ->add_flag("--watch", call_.watch, "Keep showing each device's latency and share of reads");
    json(on_pool(add(app_, "plan", "Show what would be done and why; writes nothing", plan_command)))
        ->add_option("--add", call_.add, "As if these disks were added, such as ssd:500G,ssd:500G")
        ->check(refuse_empty)
        ->type_name("DISKS");
    json(add(app_, "where", "Say how much of each file or folder is on SSDs, and why", where_command))
        ->add_option("PATH", call_.files, "Files or folders")
        ->check(refuse_empty)
        ->required();
    json(on_pool(add(app_, "apply", "Move chunks to where they belong, now", apply_command)));
    json(on_pool(add(app_, "restore", "Undo every temporary change, also after a crash", restore_command)));
    auto* migrate = dry_run(
        json(on_pool(add(app_, "migrate", "Catch up after a kernel change, or check one first", migrate_command))));
    auto* check_kernel =
        migrate->add_option("--check-kernel", call_.kernel_release, "Say what an installed kernel would lose")
            ->check(refuse_empty)
            ->type_name("RELEASE");
    migrate->add_option("--root", call_.root, "Where that kernel is installed, if not in /")
        ->needs(check_kernel)
        ->type_name("DIR");
    for_a_time(on_pool(add(app_, "pause", "End any move, and start none until resumed", pause_command)));
    on_pool(add(app_, "resume", "End a pause", resume_command));
    for_a_time(on_pool(add(app_, "pin", "Hold the read policy at one value", pin_command), true))
        ->add_option("POLICY", call_.policy, "pid, round-robin[:BYTES], devid:N, queue or queue-adaptive")
        ->required();
    on_pool(add(app_, "unpin", "Hand the read policy back to tierd", unpin_command));
    json(on_pool(add(app_, "history", "Show every decision, with its reason and numbers", history_command)))
        ->add_option("--since", call_.since, "A time ago such as 2h, or a date such as '2026-01-31 18:00'")
        ->type_name("WHEN");
    on_pool(add(app_, "init", "Print a config made from the live state", init_command))
        ->add_flag("--write", call_.write, "Save it, without overwriting anything");
    add(*app_.add_subcommand("config", "Work with the config")->require_subcommand(1), "check",
        "Validate the config, and print the effective settings", config_check_command)
        ->add_option("FILE", call_.candidate, "A candidate, to check on its own")
        ->check(refuse_empty);
    add(*app_.add_subcommand("hooks", "Work with the hooks")->require_subcommand(1), "test",
        "Send each hook a test event", hooks_test_command);
    check_ = on_pool(add(app_, "check", "One line and a Nagios exit code", check_command));
    add(app_, "guard", "", [](const Invocation& call) { return serve_as_guard(call.paths); })->group("");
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
    if (chosen_ != nullptr) return chosen_(call_);
    std::cerr << app_.help();
    return kBadUsage;
  }

 private:
  CLI::App* add(CLI::App& parent, const std::string& word, const std::string& summary, Command command) {
    words_.push_back(word);
    return parent.add_subcommand(word, summary)->callback([this, command] { chosen_ = command; });
  }

  // An unset variable in a script must not widen a command to every filesystem, or to all time.
  static std::string refuse_empty(const std::string& text) { return text.empty() ? "is empty" : ""; }

  CLI::App* on_pool(CLI::App* command, bool required = false) {
    command->add_option("FS", call_.filesystem, "The filesystem")->check(refuse_empty)->required(required);
    return command;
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
    const auto nearest =
        extras.empty() || !app_.get_subcommands().empty() ? std::nullopt : nearest_word(extras.front(), words_);
    return nearest ? "; did you mean `tierd " + *nearest + "`?" : "; see `tierd --help`";
  }

  CLI::App app_{"Keeps btrfs metadata and small files on SSDs, and steers reads away from slow disks.", "tierd"};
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
