// The keys of `metrics` and of an entry in `hooks`.
#pragma once

#include "config/config.hpp"
#include "config/node.hpp"

namespace tierd {

void read_metrics(const Node& node, MetricsConfig& metrics);
Hook read_hook(const Node& node);
std::vector<std::string> metrics_lines(const MetricsConfig& metrics);
std::vector<std::string> hook_lines(const Hook& hook);

// Why commands named in this file must not be run: someone else could have put them there.
std::optional<std::string> distrust_of(const std::string& path);

}  // namespace tierd
