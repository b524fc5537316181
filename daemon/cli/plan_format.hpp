// A plan as people read it.
#pragma once

#include "pool/survey.hpp"

namespace tierd {

inline constexpr size_t kStepsPlanned = 1000;

std::string format_plan(const Survey& survey, const Plan& plan);
std::string slowdown_warning(const Plan& plan);  // empty if nothing gets slower

}  // namespace tierd
