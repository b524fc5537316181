// Supervises a command's work on one pool: prints and records its events, and shows progress.
#pragma once

#include "base/json.hpp"
#include "host/lock.hpp"
#include "policies/pacing/progress.hpp"
#include "policies/pacing/progress_guard.hpp"
#include "steps/supervisor.hpp"

namespace tierd {

class Console : public Supervisor {
 public:
  Console(const Filesystem& filesystem, Store store, bool quiet)
      : filesystem_(filesystem), store_(std::move(store)), quiet_(quiet) {}
  ~Console() override { clear_progress(); }

  bool stopping() override;
  void report(const Event& event) override;
  Verdict consider(const Survey& survey, const Plan& plan) override;
  void step_ended(const Step& step, const Judgement& judgement, Seconds duration) override;

  // Asks the daemon, or waits for another command, to let go of the pool. Empty if this one is stopped first.
  std::optional<Lock> wait_for_turn();
  void tell(const std::string& message);
  // As report(), but it stays out of the summary, whose events are what the command did or ran into.
  void tell_and_record(const Event& event);
  void clear_progress();

  bool changed() const { return changed_; }
  // For --json. A command may add to `details`.
  Json summary() const;
  Json details = Json::object();

 private:
  void draw_progress();

  const Filesystem& filesystem_;
  Store store_;
  bool quiet_;
  std::vector<Event> events_;
  bool changed_ = false;
  ProgressGuard guard_;
  Progress progress_;
  bool has_begun_ = false;
  Seconds step_began_ = 0;
  Seconds last_drawn_ = 0;
  bool showing_progress_ = false;
};

}  // namespace tierd
