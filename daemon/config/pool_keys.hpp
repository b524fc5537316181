// The keys of a filesystem entry: how each is read, and how it is shown.
#pragma once

#include "config/config.hpp"
#include "config/node.hpp"

namespace tierd {

// Overwrites only what the entry names.
void read_pool_entry(const Node& entry, PoolConfig& pool);
std::vector<std::string> pool_entry_lines(const PoolConfig& pool);

}  // namespace tierd
