// What about a pool keeps tierd from rewriting any file on it, or from keeping room for writes.
#pragma once

#include "pool/survey.hpp"

namespace tierd {

std::optional<FileObstacle> obstacle_to_rewriting(const PoolFacts& facts, const Btrfs& btrfs, bool has_work,
                                                  bool demotes);

std::optional<FileObstacle> obstacle_to_write_room(const PoolFacts& facts, const Btrfs& btrfs);

}  // namespace tierd
