// Why no further step can be planned, and what the owner can do about it.
#pragma once

#include "policies/planner/file_steps.hpp"

namespace tierd {

struct Verdict {
  PlacementState state;
  std::string reason;
  std::string remedy;
  Bytes shortfall = 0;
  bool is_full = false;
};

Verdict why_left(const Stepper& stepper, const std::vector<const Chunk*>& strays, const PlanOptions& options,
                 const std::string& mount);
// Of the files that the claims have room for.
std::optional<Verdict> why_files_wait(const Stepper& stepper, const FileSteps& files, const PlanOptions& options,
                                      const std::string& mount);
// Of the chosen files that they have none for, or that cannot be rewritten.
std::optional<Verdict> why_files_stay(const Layout& layout, const Claims& claims, const FileWork& files);

std::string ssds_needed_for_data(const Layout& layout);

}  // namespace tierd
