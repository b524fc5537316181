// Remembers which kernel a filesystem was last seen under.
#pragma once

#include "policies/core/event.hpp"
#include "store/store.hpp"

namespace tierd {

// Puts the kernel on record. Returns an alert the first time that a change is seen.
std::optional<Event> notice_kernel(PoolMemory& memory, const KernelFeatures& kernel);
// The kernel before the latest change, until `migrate` has dealt with that change.
std::optional<KernelFeatures> earlier_kernel(const PoolMemory& memory, const KernelFeatures& kernel);

// All that the filesystems on record had when they were last seen. Empty if there are none.
std::optional<std::set<std::string>> features_on_record(const Store& store);

}  // namespace tierd
