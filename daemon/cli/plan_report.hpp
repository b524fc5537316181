// A plan as `plan --json` shows it.
#pragma once

#include "base/json.hpp"
#include "policies/advice/purchase.hpp"
#include "pool/survey.hpp"

namespace tierd {

Json plan_report(const Survey& survey, const Plan& plan);
Json purchase_report(const Purchase& purchase);

}  // namespace tierd
