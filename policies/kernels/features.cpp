#include "policies/kernels/features.hpp"

#include <algorithm>

namespace tierd {

std::vector<std::string> KernelFeatures::missing_from(const KernelFeatures& other) const {
  std::vector<std::string> missing;
  std::ranges::set_difference(features, other.features, std::back_inserter(missing));
  return missing;
}

KernelFeatures features_of(const std::string& release, bool hints, const OfferedPolicies& offered) {
  KernelFeatures kernel{release};
  if (hints) kernel.features.insert(kHintsFeature);
  for (const char* mode : kReadFeatures) {
    if (offered.has(mode)) kernel.features.insert(mode);
  }
  return kernel;
}

Event kernel_change(const KernelFeatures& before, const KernelFeatures& now) {
  const auto lost = before.missing_from(now);
  const auto gained = now.missing_from(before);
  std::string message = "the kernel changed from " + before.release + " to " + now.release;
  if (!lost.empty()) message += "; lost: " + join(lost);
  if (!gained.empty()) message += "; gained: " + join(gained);
  if (lost.empty() && gained.empty()) message += ", with the same features";
  return {.kind = "kernel-change",
          .reason = !lost.empty()     ? "lost"
                    : !gained.empty() ? "gained"
                                      : "same",
          .message = message,
          .severity = lost.empty() ? Severity::info : Severity::warning,
          .numbers = {{"lost", real(lost.size())}, {"gained", real(gained.size())}}};
}

}  // namespace tierd
