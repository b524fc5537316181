// A plan as people read it.
#pragma once

#include "demand/surveyor.hpp"

namespace tierd {

inline constexpr size_t kStepsPlanned = 1000;

std::string format_plan(const Survey& survey, const Plan& plan, const std::vector<SkippedFile>& skipped = {});
std::string slowdown_warning(const Plan& plan);  // empty if nothing gets slower

}  // namespace tierd
