#pragma once

#include "service/json.hpp"
#include "service/survey.hpp"

namespace tierd {

inline constexpr size_t kStepsPlanned = 1000;

std::string format_plan(const Survey& survey, const Plan& plan);
Json plan_report(const Survey& survey, const Plan& plan);

}  // namespace tierd
