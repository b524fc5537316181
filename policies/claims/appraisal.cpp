#include "policies/claims/appraisal.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tierd {

Worth appraise_small_extents(const std::vector<SampledExtent>& sample,
                             const std::function<std::optional<ExtentOwner>(Bytes address)>& owner_of) {
  constexpr double kLookups = 128;  // each takes about a tenth of a millisecond
  double all = 0;
  for (const SampledExtent& extent : sample) all += extent.length <= tunables::kSmallExtent ? extent.stands_for : 0;
  const double step = std::max(1.0, all / kLookups);
  double files = 0;
  double bytes = 0;
  double slow = 0;
  double bulk = 0;
  double passed = 0;
  double lookups = 0;
  for (const SampledExtent& extent : sample) {
    if (extent.length > tunables::kSmallExtent) continue;
    passed += extent.stands_for;
    // Not at even steps, with which writers that take turns would keep time.
    const double due = step * (lookups + std::fmod(lookups * std::numbers::phi, 1));
    if (passed <= due) continue;
    const double times = std::max(1.0, std::floor(passed / step - lookups));
    lookups += times;
    const auto owner = owner_of(extent.start);
    if (!owner) continue;
    bytes += times * real(extent.length);
    slow += owner->is_slow ? times * real(extent.length) : 0;
    bulk += owner->file_size > tunables::kLargestSmallFile ? times * real(extent.length) : 0;
    // Compression cuts a file into extents of 128 KiB.
    if (!owner->is_slow && owner->file_size <= tunables::kLargestSmallFile)
      files += times / std::max(1.0, std::ceil(real(owner->file_size) / real(tunables::kSmallExtent)));
  }
  return {.small_files = static_cast<float>(step * files),
          .doubt = static_cast<float>(step * (std::sqrt(files) + 0.5)),
          .slow_share = static_cast<float>(bytes > 0 ? slow / bytes : 0),
          .bulk_share = static_cast<float>(bytes > 0 ? bulk / bytes : 0)};
}

}  // namespace tierd
