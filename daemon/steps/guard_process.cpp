// The guard's own process: takes its order, has it carried out, reports, and cleans up if its parent has died.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>

#include "base/files.hpp"
#include "btrfs/member_watch.hpp"
#include "host/other_jobs.hpp"
#include "levers/mounted_pool.hpp"
#include "steps/executor.hpp"
#include "steps/guard.hpp"

namespace tierd {
namespace {

// Blocks for a line. Empty if the parent has gone.
std::string read_from_parent() {
  std::string line;
  for (char letter = 0; !line.ends_with('\n'); line += letter) {
    if (read(STDIN_FILENO, &letter, 1) != 1) return "";
  }
  return line;
}

class Pipes : public GuardLink {
 public:
  explicit Pipes(const Btrfs& btrfs) : uuid_(btrfs.uuid()), members_(uuid_, read_members(uuid_, &btrfs)) {}

  Degradation degradation() override { return members_.sample(); }
  bool has_queued_command() override { return tierd::has_queued_command(uuid_); }
  bool wait_for_stop(Seconds timeout) override {
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&input, 1, static_cast<int>(timeout * 1000)) > 0;
  }
  bool parent_is_suspended() override { return is_suspended(getppid()); }
  void fences_are_up() override { send("fences_are_up", true); }

  // Nothing stops the lifting of a fence.
  bool stopping() override { return false; }
  void report(const Event& event) override { send("event", event_json(event)); }
  void fence_news(const Event& event) override { send("fence_news", event_json(event)); }

  // A step's few lines fit in the pipe, so a parent that is not reading holds nothing up.
  static void send(const char* key, const Json& value) { write_all(STDOUT_FILENO, json_text({{key, value}}) + "\n"); }

 private:
  const std::string uuid_;
  MemberWatch members_;
};

// It holds the filesystem open only for a moment after a change, so that it can be unmounted.
void hold_bias(GuardedStep& guard, MountedPool& pool, const Filesystem& filesystem) {
  constexpr Seconds kInterval = 0.5;
  const Sysfs sysfs(filesystem.uuid);
  guard.raise();
  guard.link.fences_are_up();
  for (std::pair<Bytes, Bytes> last; pool.close(), !guard.link.wait_for_stop(kInterval);) {
    if (sysfs.instance() != filesystem.instance) interrupt(StepEnd::failed, "the filesystem was unmounted");
    const std::pair now(sysfs.space(Kind::data).claimed, sysfs.allocated(Kind::metadata));
    if (std::exchange(last, now) != now) guard.check_space();
  }
}

StepOutcome serve(const GuardOrder& order) try {
  const Filesystem filesystem = mounted_filesystem(order.bias.filesystem_uuid);
  MountedPool pool(filesystem);
  Pipes pipes(pool.btrfs());
  Clock clock;
  GuardedStep guard(order, pool, pipes, clock);
  const auto work = [&]<class Task>(const Task& task) {
    if constexpr (std::is_same_v<Task, HoldBias>) hold_bias(guard, pool, filesystem);
    if constexpr (std::is_empty_v<Task>) {
      return StepOutcome{};
    } else {
      // A commit writes to every member, so one that fails is found before any fence is up. It also leaves little for
      // the commits that each resize makes.
      pool.commit();
      return carry_out(task, guard, pool.btrfs());
    }
  };
  return guard.run([&] { return std::visit(work, order.task); });
} catch (const std::exception& error) {
  return {StepEnd::failed, error.what()};
}

void become_restore(const Paths& paths, const std::string& uuid) {
  std::vector<std::string> command{"tierd",           "--state-dir", paths.state_dir, "--runtime-dir",
                                   paths.runtime_dir, "restore",     "UUID=" + uuid};
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  execv("/proc/self/exe", arguments.data());
}

}  // namespace

int serve_as_guard(const Paths& paths) {
  prctl(PR_SET_NAME, "tierd");
  fcntl(kPassedDescriptor, F_SETFD, FD_CLOEXEC);
  const std::string line = read_from_parent();
  if (line.empty()) return 1;
  const GuardOrder order = order_in(line);
  Pipes::send("outcome", outcome_json(serve(order)));
  // A living parent drops the undo record, and then ends this process with a signal.
  while (!read_from_parent().empty()) {
  }
  become_restore(paths, order.bias.filesystem_uuid);
  fail_with_errno("cannot run `tierd restore`");
}

}  // namespace tierd
