// The real kernel behind PoolAccess.
#pragma once

#include "demand/surveyor.hpp"
#include "placement/pool_access.hpp"

namespace tierd {

// The surveyor must outlive it.
std::shared_ptr<const PoolAccess> kernel_access(const Paths& paths, Surveyor& surveyor);

}  // namespace tierd
