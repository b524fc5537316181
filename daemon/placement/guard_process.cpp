// The guard's own process: takes its order, has it carried out, reports, and cleans up if its parent has died.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>

#include "base/files.hpp"
#include "kernel/other_jobs.hpp"
#include "placement/guard.hpp"
#include "placement/guarded_step.hpp"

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
};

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
  const auto order = Json::parse(line).get<GuardOrder>();
  Pipes pipes;
  Pipes::send("outcome", carry_out(order, pipes));
  // A living parent drops the undo record, and then ends this process with a signal.
  while (!read_from_parent().empty()) {
  }
  become_restore(paths, order.record.filesystem_uuid);
  fail_with_errno("cannot run `tierd restore`");
}

}  // namespace tierd
