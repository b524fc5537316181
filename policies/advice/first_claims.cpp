#include "policies/advice/first_claims.hpp"

#include "policies/claims/goal.hpp"
#include "policies/claims/ssd_ledger.hpp"
#include "policies/planner/verdicts.hpp"

namespace tierd {

FirstClaims first_claims(Layout layout, bool has_tracing) {
  for (Device& device : layout.devices) device.keeps_data = device.role == Role::prefer_metadata;
  const SsdLedger ledger(layout, Allocator(layout), std::nullopt, false);
  const auto none = [](const std::string& why) {
    return FirstClaims{.reason = "Only the metadata goes to the SSDs, since " + why + "."};
  };
  if (devices_up_to(layout, kDataOnHdds, kWanted).empty())
    return {.reason = "No file needs to move, since the pool has no HDD."};
  if (layout.profile(Kind::data) == Profile::dup) return none("data is dup, and both copies would share one SSD");
  if (ledger.obstacle_to_promotion() != ClaimLimit::none) return none(ssds_needed_for_data(layout));

  const Chunk metadata{.kind = Kind::metadata, .profile = layout.profile(Kind::metadata)};
  const auto places = pick(layout, metadata, layout.geometry_of(Kind::metadata), destinations(layout, metadata));
  if (places.empty() || cost(places, kMetadataOnSsds, layout.geometry_of(Kind::metadata)) != kWanted)
    return none("the HDDs keep a copy of it. The pool would survive the loss of its SSDs, and files there would not");
  if (ledger.capacity() < 4 * ledger.chunk_length()) return none("they have little space to spare");
  if (!has_tracing && !layout.size_classes)
    return none("small files need Linux 6.3, and hot ones a kernel with tracing");
  if (!has_tracing) return {true, false, "Small files go to the SSDs too. Hot files would need a kernel with tracing."};
  if (!layout.size_classes) return {false, true, "Hot files go to the SSDs too. Small files would need Linux 6.3."};
  return {true, true, "Small and hot files go to the SSDs too, since those have room and can hold every copy."};
}

}  // namespace tierd
