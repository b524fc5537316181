#include "policies/reads/authority.hpp"

namespace tierd {

ReadMode ReadAuthority::mode() const {
  if (foreign) return ReadMode::foreign;
  if (pin) return ReadMode::pinned;
  if (!managed) return ReadMode::observed;
  if (setting.off) return ReadMode::off;
  return setting.fixed ? ReadMode::fixed : ReadMode::automatic;
}

std::optional<RequiredPolicy> ReadAuthority::required(const OfferedPolicies& offered) const {
  if (pin && mode() == ReadMode::pinned) return RequiredPolicy{*pin, "pin", "it is pinned"};
  if (!setting.fixed || mode() != ReadMode::fixed) return std::nullopt;
  const ReadPolicy nearest = nearest_policy(*setting.fixed, offered);
  if (nearest == *setting.fixed || offered.modes.size() < 2)
    return RequiredPolicy{*setting.fixed, "config", "the config says so"};
  return RequiredPolicy{nearest, "config",
                        "it is the nearest to " + setting.fixed->text() + ", which this kernel lacks"};
}

std::optional<ReadPolicy> ReadAuthority::after_kernel_change(const OfferedPolicies& offered) const {
  std::optional<ReadPolicy> wanted;
  if (const auto fixed = required(offered); fixed && mode() == ReadMode::fixed) wanted = fixed->policy;
  if (mode() == ReadMode::automatic && offered.current.mode == "pid") wanted = usual_policy(offered);
  return wanted && !wanted->is_met_by(offered.current) ? wanted : std::nullopt;
}

}  // namespace tierd
