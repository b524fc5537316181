// A kernel with one pool, which carries out steps on the allocator model.
#pragma once

#include <deque>

#include "fakes.hpp"
#include "levers/fence_lifter.hpp"
#include "placement/pool_access.hpp"
#include "tests/policies/pools.hpp"

namespace tierd {

struct FakeKernel : PoolReader, PoolLocks, Executor, KeptSpace, Activity {
  FakeKernel(TestPool start, const FakeStore& database) : disks(std::move(start)), store(database) {
    pool.config.mover.start_delay = 0;
  }

  TestPool disks;
  const FakeStore& store;
  Pool pool{.filesystem = {"no-such-uuid", "", {{1, "/pool", true}}}, .managed = true};
  Conditions conditions;
  Floor floor;
  std::deque<StepEnd> next_ends;  // of the coming steps; later ones finish
  std::function<void()> during_step = [] {};
  std::set<Lock::Purpose> locked_by_another;
  bool ignores_fences = false;
  bool leftover = false;
  bool undo_is_blocked = false;
  bool battery = false;
  bool reserve_held = false;
  bool reserve_parked = false;
  bool is_nearly_full = false;
  Bytes plugs = 0;
  size_t steps = 0;
  size_t surveys = 0;
  StandingFence standing{{}};
  PoolAccess access{*this, *this, *this, *this, *this, standing};

  Pool refreshed(const Pool& same) override { return same; }
  bool is_still_mounted(const Filesystem& /*filesystem*/) override { return true; }
  Survey survey(const Pool& asked, const ReadOptions& options) override {
    Survey result;
    result.pool = asked;
    result.unopened = !options.opens;
    if (result.unopened) return result;
    ++surveys;
    result.stored = result.memory = memory_from(store.rows);
    result.fingerprint = fingerprint(asked.filesystem, true);
    result.conditions = conditions;
    result.floor = floor;
    result.layout = disks.layout;
    return result;
  }
  Survey survey_devices_only(const Pool& asked) override { return {{.pool = asked, .devices_only = true}}; }
  std::string activity_signature(const Filesystem& filesystem) override { return fingerprint(filesystem, false); }
  std::string fingerprint(const Filesystem& /*filesystem*/, bool /*opens*/) override {
    return std::to_string(disks.layout.chunks.back().start);
  }
  bool watch_files(const std::shared_ptr<const Survey>& /*survey*/, bool /*written*/) override { return false; }
  Latencies measure(const Survey& /*survey*/) override { return {}; }

  bool is_locked(const Filesystem& /*filesystem*/, Lock::Purpose purpose) override {
    return locked_by_another.contains(purpose);
  }
  std::optional<Lock> try_lock(const Filesystem& filesystem) override {
    return is_locked(filesystem, Lock::Purpose::acting) ? std::nullopt : std::optional(Lock());
  }
  void write_hint(const Filesystem& /*filesystem*/, const HintChange& /*change*/) override { throw Error("no hints"); }
  StepOutcome run_step(const Step& step, const Survey& /*survey*/, Supervisor& /*supervisor*/) override {
    ++steps;
    const StepEnd end = next_ends.empty() ? StepEnd::finished : next_ends.front();
    if (!next_ends.empty()) next_ends.pop_front();
    if (end == StepEnd::failed) throw Error("the guard failed");
    if (end == StepEnd::finished) std::visit([&](const auto& task) { carry_out(task); }, step);
    during_step();
    return {end};
  }
  void commit(const Filesystem& /*filesystem*/) override {}
  bool has_leftover(const Filesystem& /*filesystem*/, bool /*opens*/) override { return leftover; }
  void undo_leftover(const Filesystem& /*filesystem*/, Supervisor& /*supervisor*/, Seconds /*patience*/) override {
    if (undo_is_blocked) throw UndoBlocked("a replace is in the way");
    leftover = false;
  }

  bool holds_reserve() override { return reserve_held; }
  bool has_parked_reserve(const Filesystem& /*filesystem*/) override { return reserve_parked; }
  void take_up_parked_reserve(const Filesystem& /*filesystem*/) override {
    reserve_held = std::exchange(reserve_parked, false);
  }
  void park_reserve(const Filesystem& /*filesystem*/) override { reserve_parked = std::exchange(reserve_held, false); }
  void release_reserve(const Filesystem& /*filesystem*/) override {
    for (const Bytes start : std::exchange(reserved_chunks_, {})) disks.drop(start);
    reserve_held = reserve_parked = false;
  }

  bool has_run_short(const Filesystem& /*filesystem*/, Bytes /*floor*/) override { return is_nearly_full; }
  bool release_held_gaps() override { return false; }
  bool release_excess_gaps(const Survey& /*survey*/) override { return false; }
  Bytes release_plugs(const Filesystem& /*filesystem*/) override { return std::exchange(plugs, 0); }
  bool lacks_plugs(const Survey& /*survey*/) override { return false; }
  void restore_plugs(const Survey& /*survey*/, Supervisor& /*supervisor*/) override {}

  void follow_members(const Survey& /*survey*/) override {}
  DiskActivity disk_activity() override { return {}; }
  DataTaken data_taken(const Filesystem& /*filesystem*/) override { return {}; }
  bool on_battery() override { return battery; }
  std::string who_is_balancing(const Filesystem& /*filesystem*/) override { return "someone"; }
  OtherJobs other_jobs(const Filesystem& /*filesystem*/) override { return {}; }
  void let_other_jobs_run() override {}

 private:
  void carry_out(const MoveChunk& move) { disks.carry_out(move, !ignores_fences); }
  void carry_out(const StepCommon& /*file_step*/) {}
  void carry_out(const BuildReserve& reserve) {
    reserve_held = true;
    for (Bytes built = 0; built < reserve.bytes; built += disks.layout.chunks.back().length)
      reserved_chunks_.push_back(disks.grow(Kind::data, 1, 0).layout.chunks.back().start);
  }

  std::vector<Bytes> reserved_chunks_;
};

}  // namespace tierd
