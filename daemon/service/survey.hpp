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
  Bytes snapper_limit = 0;  // while free space is above it
  std::optional<Seconds> paused_until;
  std::string fingerprint;
  Facts facts;  // what was remembered of it
  bool is_glance = false;

  const std::string& uuid() const { return pool.filesystem.uuid; }
  // No lever may take free space below this.
  Bytes floor() const { return std::max(pool.config.mover.min_free, snapper_limit); }
  bool has_hints() const { return kernel.features.contains(kHintsFeature); }
  // Until a move has shown that this build of the kernel does not honour them.
  bool trusts_hints() const;
};

// The fact that records such a move.
Facts distrust_of_hints();

Survey take_survey(const Pool& pool, const Store& store);
// Enough for a plan: it lacks the fingerprint, and the disks' models and serials.
Survey take_bare_survey(const Pool& pool, const Store& store);
// Only the members, which is all that can be known without waiting on a disk.
Survey take_glance(const Pool& pool);

// Changes whenever a new survey could tell something new. Costs no disk I/O.
std::string fingerprint_of(const Filesystem& filesystem);

// `options` are completed from the pool's config.
Plan plan_for(const Survey& survey, PlanOptions options);

}  // namespace tierd
