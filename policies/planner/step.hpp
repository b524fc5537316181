// One thing that the planner wants done. Each kind has its own executor and its own judge.
#pragma once

#include <variant>

#include "policies/model/simulated_pool.hpp"
#include "policies/planner/fence_timing.hpp"
#include "policies/roles/hints.hpp"

namespace tierd {

enum class Motive {
  slow_metadata,
  data_on_fast_device,
  unwanted_device,
  beyond_fence,
  keeps_free_space,
  compaction,
  small_data,
  fast_files,
  hot_files,
  cooled_files,
  demoted_files,
  unneeded_plugs
};
constexpr auto names_of(Motive) {
  return std::array{"slow-metadata",  "data-on-fast-device", "unwanted-device", "beyond-fence",
                    "long-migration", "compaction",          "small-data",      "fast-files",
                    "hot-files",      "cooled-files",        "demoted-files",   "unneeded-plugs"};
}

// What files are, once they have moved for this motive.
constexpr Label claim_of(Motive motive) {
  if (motive == Motive::hot_files) return Label::hot_data;
  return motive == Motive::fast_files ? Label::fast_data : Label::bulk_data;
}

struct StepCommon {
  Motive motive = Motive::slow_metadata;
  std::vector<Fence> fences;
  Bytes lowest_free = 0;
  Seconds estimate = 0;
  Seconds fence_limit = tunables::kFenceLimit;
};

struct MoveChunk : StepCommon {
  Chunk chunk;
  std::vector<DevId> destination;
  std::vector<Stripe> aim;  // of a compaction: the places that it is to take
  FenceTiming timing = FenceTiming::whole_move;
  bool gathers = false;           // the other chunks have room for its contents, so no new one is expected
  std::vector<HintChange> hints;  // that hold only while the fences would stand
  Plugging plugging;
};

struct BuildReserve : StepCommon {
  Bytes bytes = 0;
  Bytes smallest_chunk = 0;
};

// Has the kernel make file chunks, and plugs them. Those for bulk data lie on the HDDs, and await demoted files.
struct OpenChunks : StepCommon {
  Label claim = Label::fast_data;
  SizeClass size_class = SizeClass::medium;
  size_t count = 0;
  Bytes bytes = 0;
  std::vector<DevId> destination;
  std::vector<HintChange> hints;
  Bytes most_plugged = 0;  // in other chunks, for as long as the step lasts

  bool promotes() const { return claim != Label::bulk_data; }
};

// Copies files and deduplicates them against their copies. Its motive says which, and where to.
struct RewriteFiles : StepCommon {
  BytesByClass most;
  bool may_span_ssds = false;  // a demotion, since no chunk can be had on the HDDs alone

  Label claim() const { return claim_of(motive); }
  bool promotes() const { return claim() != Label::bulk_data; }
};

// With the last anchor goes the subvolume that held it.
struct ReleasePlugs : StepCommon {
  std::vector<Bytes> abandoned;  // starts of chunks that lose their anchors too
  std::vector<Bytes> unplugged;
};

using Step = std::variant<MoveChunk, BuildReserve, OpenChunks, RewriteFiles, ReleasePlugs>;

const StepCommon& common(const Step& step);
bool is_for_files(const Step& step);
bool lowers_free_space(const Step& step);  // by a fence or a reserve
Seconds time_fenced(const Step& step);

std::string describe(const MoveChunk& move);  // without a verb
std::string describe(const Step& step);       // as an order
std::string explain(Motive motive);

}  // namespace tierd
