#include "pool/kernel_memory.hpp"

#include <utility>

namespace tierd {

std::optional<Event> notice_kernel(PoolMemory& memory, const KernelFeatures& kernel) {
  if (memory.kernel == kernel) return std::nullopt;
  memory.earlier_kernel = std::exchange(memory.kernel, kernel);
  return memory.earlier_kernel ? std::optional(kernel_change(*memory.earlier_kernel, kernel)) : std::nullopt;
}

std::optional<KernelFeatures> earlier_kernel(const PoolMemory& memory, const KernelFeatures& kernel) {
  return memory.kernel && memory.kernel != kernel ? memory.kernel : memory.earlier_kernel;
}

std::optional<std::set<std::string>> features_on_record(const Store& store) {
  std::optional<std::set<std::string>> features;
  for (auto& [scope, memory] : store.memories()) {
    if (memory.kernel) (features ? *features : features.emplace()).merge(memory.kernel->features);
  }
  return features;
}

}  // namespace tierd
