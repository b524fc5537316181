// A plan as people read it.
#pragma once

#include "policies/advice/purchase.hpp"
#include "pool/survey.hpp"

namespace tierd {

inline constexpr size_t kStepsPlanned = 1000;

std::string format_plan(const Survey& survey, const Plan& plan);
std::string format_purchase(const Purchase& purchase, const Layout& layout, const Plan& plan);

}  // namespace tierd
