// Reads a pool's chunk map into the planner's model. It may read from the disks.
#pragma once

#include "pool/assignment.hpp"

namespace tierd {

// Adds to `conditions` what only the chunk map shows.
Layout read_layout(const Btrfs& btrfs, const std::vector<Member>& members, Conditions& conditions,
                   const Layout* before_step, const Chunk* moved);
// Once the chunks have their targets.
void look_up_strays(const Btrfs& btrfs, Layout& layout, const Layout* before_step);

}  // namespace tierd
