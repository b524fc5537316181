// The daemon's view in Prometheus's text format.
#pragma once

#include "policies/units.hpp"
#include "service/json.hpp"

namespace tierd {

std::string metrics_text(const Json& view, Seconds sampled_at);

}  // namespace tierd
