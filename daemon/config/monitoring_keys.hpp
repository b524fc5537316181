// The keys of `metrics` and of an entry in `hooks`.
#pragma once

#include "config/config.hpp"
#include "config/node.hpp"

namespace tierd {

void read_metrics(const Node& node, MetricsConfig& metrics);
Hook read_hook(const Node& node);
std::vector<std::string> metrics_lines(const MetricsConfig& metrics);
std::vector<std::string> hook_lines(const Hook& hook);

}  // namespace tierd
