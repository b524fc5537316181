// Runs the config's hooks, each on a thread of its own, so that a hung one delays nothing else.
#pragma once

#include <atomic>
#include <list>

#include "base/child.hpp"
#include "base/json.hpp"
#include "base/task_thread.hpp"
#include "btrfs/mounts.hpp"
#include "config/config.hpp"
#include "policies/core/event.hpp"

namespace tierd {

Json hook_input(const Filesystem* filesystem, const Event& event);

Json test_input();

struct HookResult {
  std::string program;
  std::optional<std::string> failure;  // none until it has ended; empty if it ran well
};

class Hooks {
 public:
  explicit Hooks(std::function<void(const std::string&)> complain) : complain_(std::move(complain)) {}
  ~Hooks();

  void configure(const std::vector<Hook>& hooks);
  void send(const Event& event, const Json& input);
  // Sends each a test event, whichever events it takes.
  void start_test();
  std::vector<HookResult> test_results() const;
  // Of those whose latest run failed.
  std::vector<std::string> failures() const;

 private:
  struct Runner {
    Runner(Hook to_run, std::function<void(size_t)> tell_of_loss)
        : hook(std::move(to_run)), thread(std::move(tell_of_loss)) {}
    Hook hook;
    bool listed = true;
    std::string failure;
    size_t tests_begun = 0;
    size_t tests_ended = 0;
    TaskThread thread;
  };

  void post(Runner& runner, const Json& input, bool is_test);

  std::function<void(const std::string&)> complain_;
  std::atomic<Seconds> give_up_at_ = 1e18;
  mutable std::mutex mutex_;
  std::list<Runner> runners_;
};

}  // namespace tierd
