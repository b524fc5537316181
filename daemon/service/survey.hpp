// One look at everything about a pool. It writes nothing, and leaves no descriptor open.
#pragma once

#include "policies/features.hpp"
#include "policies/plan.hpp"
#include "service/assignment.hpp"

namespace tierd {

struct Survey : Assignment {
  Pool pool;
  OfferedPolicies read_policies;
  KernelFeatures kernel;
  Conditions conditions;
  std::optional<Layout> layout;  // only root can read it
  std::optional<Bytes> free_space;
  Floor floor;  // the config's, or snapper's
  std::optional<Blocker> no_reserve;
  std::optional<Seconds> errors_old_from;  // the wall time at which new error counts stop being new
  std::optional<Seconds> paused_until;
  std::string fingerprint;
  Facts facts;  // what was remembered of it
  bool is_glance = false;

  const std::string& uuid() const { return pool.filesystem.uuid; }
  bool facts_are_known() const { return !is_glance && conditions.database_error.empty(); }
  bool has_hints() const { return kernel.features.contains(kHintsFeature); }
  // Except for a while after a move has shown that this build of the kernel did not honour them.
  bool trusts_hints() const;
};

inline constexpr std::string_view kErrorsKeyPrefix = "errors/";

// The facts that record such a move.
Facts distrust_of_hints();

// A search of the trees may never return while a disk is stalled.
enum class OnStall { skip_trees, read_trees };

Survey take_survey(const Pool& pool, const Store& store, OnStall on_stall = OnStall::skip_trees);
// Enough for a plan: it lacks the fingerprint, and the disks' models and serials.
Survey take_bare_survey(const Pool& pool, const Store& store, OnStall on_stall = OnStall::skip_trees);
// Only the members, which is all that can be known without waiting on a disk.
Survey take_glance(const Pool& pool);

// Changes whenever a new survey could tell something new. Costs no disk I/O.
std::string fingerprint_of(const Filesystem& filesystem);

// `options` are completed from the pool's config.
Plan plan_for(const Survey& survey, PlanOptions options);

}  // namespace tierd
