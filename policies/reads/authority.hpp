// Who decides the read policy: the config, a pin, someone else, or tierd. The daemon and `migrate` both ask here.
#pragma once

#include "policies/reads/read_policy.hpp"

namespace tierd {

struct ReadSetting {
  bool off = false;
  std::optional<ReadPolicy> fixed;
  bool operator==(const ReadSetting&) const = default;
};

enum class ReadMode { automatic, fixed, pinned, foreign, off, observed };
constexpr auto names_of(ReadMode) { return std::array{"auto", "fixed", "pinned", "foreign", "off", "observed"}; }

struct RequiredPolicy {
  ReadPolicy policy;
  std::string cause;  // as a word for the event
  std::string why;
};

struct ReadAuthority {
  ReadSetting setting;
  bool managed = false;
  std::optional<ReadPolicy> pin;
  bool foreign = false;  // someone else wrote the policy in force

  ReadMode mode() const;
  // Where a pin or the config leaves tierd no choice.
  std::optional<RequiredPolicy> required(const OfferedPolicies& offered) const;
  // What to write once, with no daemon to go on choosing. Anything but pid is taken to be somebody's own choice.
  std::optional<ReadPolicy> after_kernel_change(const OfferedPolicies& offered) const;
};

}  // namespace tierd
