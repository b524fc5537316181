// Stand-ins for the clock, the database and whoever listens.
#pragma once

#include "base/clock.hpp"
#include "pool/event_sink.hpp"
#include "steps/supervisor.hpp"

namespace tierd {

struct FakeClock : Clock {
  Seconds now = 1000;

  Seconds uptime() const override { return now; }
  Seconds wall_time() const override { return 1e9 + now; }
  Seconds time_suspended() const override { return 0; }
  void sleep_for(Seconds duration) override { now += duration; }
};

struct FakeStore : MemoryWriter {
  mutable FactRows rows;

  void save(const std::string& /*scope*/, const PoolMemory& before, const PoolMemory& after) const override {
    const FactRows old_rows = to_rows(before), new_rows = to_rows(after);
    for (const auto& [key, value] : old_rows) {
      if (!new_rows.contains(key)) rows.erase(key);
    }
    for (const auto& [key, value] : new_rows) rows[key] = value;
  }
};

struct Listener : Supervisor, EventSink {
  bool stop = false;
  std::vector<std::string> reasons;

  bool stopping() override { return stop; }
  void report(const Event& event) override { reasons.push_back(event.reason); }
  void report(const Filesystem& /*filesystem*/, const Event& event, const std::string& /*disk*/) override {
    report(event);
  }
  void log(const std::string& /*message*/, Severity /*severity*/) override {}
  void write(std::function<void(const Store&)> /*change*/) override {}
  void write_file(std::function<void()> /*change*/) override {}
};

}  // namespace tierd
