// Measures cold reads before a first migration, and after it.
#pragma once

#include "placement/pool_access.hpp"

namespace tierd {

// Neither throws for a measurement that fails, since the moves matter more.
void measure_before_migration(PoolReader& reader, const MemoryWriter& store, Survey& survey, const Plan& plan);
// Also after a later migration, for other SSDs or other claims.
std::optional<Event> measure_after_migration(PoolReader& reader, const MemoryWriter& store, Survey& survey,
                                             const Plan& plan);

}  // namespace tierd
