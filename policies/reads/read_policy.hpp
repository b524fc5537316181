// A value of the kernel's read_policy file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policies/model/layout.hpp"

namespace tierd {

struct ReadPolicy {
  std::string mode = "pid";
  std::optional<uint64_t> value;

  std::string text() const;
  bool follows_queues() const { return mode == "queue" || mode == "queue-adaptive"; }
  // `round-robin` alone is met by any turn length.
  bool is_met_by(const ReadPolicy& other) const { return mode == other.mode && (!value || value == other.value); }
  bool operator==(const ReadPolicy&) const = default;
};

struct OfferedPolicies {
  std::vector<std::string> modes;
  ReadPolicy current;

  bool has(std::string_view mode) const;
};

std::optional<ReadPolicy> parse_read_policy(std::string_view text);
OfferedPolicies parse_offered_policies(std::string_view file);

// The policy for a pool of equal, healthy disks.
ReadPolicy usual_policy(const OfferedPolicies& offered);

// The nearest to `wanted` that is offered.
ReadPolicy nearest_policy(const ReadPolicy& wanted, const OfferedPolicies& offered);

// What is wrong with a policy that someone asked for, whatever the kernel.
std::optional<std::string> flaw_of(const ReadPolicy& policy);

inline constexpr const char* kHowToSteer =
    "this kernel picks a copy by process id; one built with CONFIG_BTRFS_EXPERIMENTAL (6.14 or later) lets tierd steer "
    "reads";

}  // namespace tierd
