// How long steps take. docs/performance.md sets these estimates beside measurements.
#pragma once

#include "policies/model/layout.hpp"

namespace tierd {

Seconds time_to_move(const Layout& layout, const Chunk& chunk);
Seconds time_to_rewrite(const BytesByClass& amounts);
Seconds time_to_open(size_t chunks);
Seconds time_to_reserve(const Layout& layout, size_t chunks);

}  // namespace tierd
