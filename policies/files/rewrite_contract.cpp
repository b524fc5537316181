#include "policies/files/rewrite_contract.hpp"

#include "policies/core/tunables.hpp"

namespace tierd {

Hindrance hindrance_to_rewrite(const FileExtent& extent, const ExtentFacts& facts, RewritePurpose purpose) {
  const bool shared = facts.in_snapshots || facts.reflinked;
  if (!purpose.named && shared) return Hindrance::shared;
  if (extent.compressed && !purpose.named) return Hindrance::compressed;
  // These three would cost space that no demotion brings back.
  if (extent.compressed && !facts.would_be_recompressed) return Hindrance::compressed;
  if (facts.has_staying_sharer) return Hindrance::reflinked;
  if (facts.preallocated_past_end) return Hindrance::preallocated;
  // A lasting charge would make a write fail that would have fitted.
  if (facts.quota_room && (shared || extent.compressed || *facts.quota_room < extent.disk_length))
    return Hindrance::quota;
  if (facts.in_snapshots && facts.snapshot_room && *facts.snapshot_room < extent.disk_length) return Hindrance::snapper;
  return Hindrance::none;
}

bool is_free_to_rewrite(const FileExtent& extent, const ExtentFacts& facts) {
  return hindrance_to_rewrite(extent, facts, {}) == Hindrance::none;
}

RewriteCosts costs_of_rewrite(const FileExtent& part, bool is_first_part, bool in_snapshots, bool already_sent) {
  const Bytes packed = share_of(part.length, real(part.disk_length) / real(part.whole_length));
  return {.held_by_snapshots = in_snapshots && is_first_part ? part.disk_length : 0,
          .backup_growth = in_snapshots && already_sent ? part.length : 0,
          .unpacked = part.compressed ? minus_or_zero(part.length, packed) : 0};
}

Bytes quota_room(Bytes limit, Bytes used) {
  return minus_or_zero(limit - std::min(limit / 4, tunables::kMinFree), used);
}

Bytes snapshot_room(Bytes limit, Bytes held) { return minus_or_zero(limit / 2, held); }

}  // namespace tierd
