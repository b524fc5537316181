// A pool's heat for a command: the daemon's, or what the command sees itself.
#pragma once

#include <deque>

#include "files/read_sampler.hpp"
#include "policies/files/hot_report.hpp"
#include "pool/paths.hpp"

namespace tierd {

struct HeatWatch {
  std::shared_ptr<const Survey> survey;
  std::optional<ReadSampler> sampler;  // none on a pool without HDDs, or if the heat is the daemon's
  HeatTable table;
  bool is_daemons = false;
};

struct HotFindings {
  HotReport report;
  std::vector<std::string> paths;                 // of the first files
  std::vector<std::vector<std::string>> sharers;  // of each of those
  double metadata_reads = 0;
  double reads = 0;
};

// Empty unless a daemon runs with `hot` on for the pool, and has seen reads.
std::optional<HeatTable> daemons_heat(const Pool& pool, const Paths& paths);
// Unless it gets the daemon's heat, it is then ready to sample.
void begin_watch(HeatWatch& watch, const Pool& pool, const Paths& paths, bool may_ask_daemon);
// Until the time is up or a signal comes. Returns how long that was.
Seconds watch_reads(std::deque<HeatWatch>& watches, const Store& store, Seconds duration);

HotFindings findings_of(const HeatWatch& watch, size_t most_named);

}  // namespace tierd
