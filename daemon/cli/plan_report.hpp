// A plan as `plan --json` shows it.
#pragma once

#include "policies/purchase.hpp"
#include "service/json.hpp"
#include "service/survey.hpp"

namespace tierd {

Json plan_report(const Survey& survey, const Plan& plan);
Json purchase_report(const Purchase& purchase);

}  // namespace tierd
