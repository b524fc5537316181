// What is known of a pool: the facts that were read, and the goal that was settled from them.
#pragma once

#include "policies/advice/advice.hpp"
#include "policies/advice/purchase.hpp"
#include "policies/kernels/features.hpp"
#include "policies/planner/plan.hpp"
#include "pool/assignment.hpp"

namespace tierd {

struct PoolFacts : Assignment {
  Pool pool;
  PoolMemory stored;  // as it was read, where `memory` is as it should now be
  std::string fingerprint;
  OfferedPolicies read_policies;
  KernelFeatures kernel;
  bool trusts_hints = false;  // not for a while after a move has shown that this kernel did not honour them
  Conditions conditions;
  std::optional<Layout> layout;  // only root can read it
  bool has_empty_home = false;   // the subvolume for tierd's own files
  std::optional<Bytes> free_space;
  Floor floor;  // the config's, or snapper's
  std::optional<Blocker> no_reserve;
  std::optional<Seconds> errors_old_from;  // the wall time at which new error counts stop being new
  std::optional<Seconds> paused_until;
  bool devices_only = false;
  bool unopened = false;

  const std::string& uuid() const { return pool.filesystem.uuid; }
  bool memory_is_known() const { return !devices_only && conditions.database_error.empty(); }
  bool has_hints() const { return kernel.features.contains(kHintsFeature); }
};

struct Survey : PoolFacts {
  Claims claims;
  FileWork files;
  bool awaits_extents = false;  // an empty data chunk may turn out to be a small one at the next commit
  std::vector<Advice> advice;
};

// A search of the trees may never return while a disk is stalled.
enum class OnStall { skip_trees, read_trees };

struct ReadOptions {
  OnStall on_stall = OnStall::skip_trees;
  bool opens = true;  // the filesystem, without which little is known and no unmount is hindered
  std::optional<std::pair<DevId, HintMemory>> drained;  // as if `tierd drain` had named it
  std::vector<NewDisk> added;                           // the layout is as if these were members
  const Layout* before_step = nullptr;                  // from which only what a step changes is read again
  const Chunk* moved = nullptr;                         // by that step
};

// It writes nothing, and leaves no descriptor open.
PoolFacts read_pool(const Pool& pool, const Store& store, const ReadOptions& options = {});
// All that can be known without waiting on a disk.
Survey survey_devices_only(const Pool& pool);

// Changes whenever a new survey could tell something new. Costs no disk I/O.
std::string fingerprint_of(const Filesystem& filesystem, bool opens = true);

// `options` are completed from the pool's config.
Plan plan_for(const Survey& survey, PlanOptions options);

}  // namespace tierd
