// The daemon's status in Prometheus's text format.
#pragma once

#include "policies/advice/pool_status.hpp"

namespace tierd {

std::string metrics_text(const Status& status, Seconds sampled_at);

}  // namespace tierd
