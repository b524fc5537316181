// What a kernel offers tierd, and what a change of kernel gains and loses.
#pragma once

#include <set>
#include <string>

#include "policies/core/event.hpp"
#include "policies/reads/read_policy.hpp"

namespace tierd {

inline constexpr const char* kHintsFeature = "hints";
inline constexpr std::array kReadFeatures{"round-robin", "devid", "queue", "queue-adaptive"};

struct KernelFeatures {
  std::string release;
  std::set<std::string> features;

  std::vector<std::string> missing_from(const KernelFeatures& other) const;
  bool operator==(const KernelFeatures&) const = default;
};

KernelFeatures features_of(const std::string& release, bool hints, const OfferedPolicies& offered);
Event kernel_change(const KernelFeatures& before, const KernelFeatures& now);

}  // namespace tierd
