#include "files/inspector.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.hpp"
#include "btrfs/handles.hpp"
#include "btrfs/sysfs.hpp"

namespace tierd {
namespace {

constexpr size_t kMostExtentsRemembered = 50'000;
// Reading the kernel's list holds up every lock on the machine for a moment.
constexpr Seconds kLeaseListLasts = 0.25;

}  // namespace

Inspector::Inspector(const FileView& view, Motive motive)
    : view_(view),
      motive_(motive),
      purpose_{motive == Motive::fast_files || motive == Motive::demoted_files, claim_of(motive) != Claim::none},
      tree_(view.btrfs),
      finder_(view.rules, tree_),
      backrefs_(view.btrfs, tree_),
      headroom_(view.btrfs, view.filesystem, tree_) {}

// Preallocated space has nothing to read, so it leaves the SSDs only when its owner says so.
bool Inspector::is_misplaced(const FileExtent& extent) const {
  const Chunk* chunk = chunk_holding(view_.layout.chunks, extent.address);
  if (!extent.written && motive_ != Motive::demoted_files) return false;
  if (motive_ == Motive::cooled_files) {
    const FileChunk* own = file_chunk_holding(view_.layout, extent.address);
    return own != nullptr && own->claim == Claim::hot;
  }
  if (extent.generation > view_.newest && !view_.renewed.contains(extent.address)) return false;
  // A chunk that is newer than the survey is most likely on the HDDs, and the next survey will tell.
  if (chunk == nullptr) return purpose_.promotes || view_.renewed.contains(extent.address);
  return is_on_ssds(view_.layout, *chunk) != purpose_.promotes;
}

// With `ssd_spread`, one cursor places every extent, whatever is held.
bool Inspector::may_relocate(const FileExtent& extent) const {
  const Chunk* chunk = chunk_holding(view_.layout.chunks, extent.address);
  return motive_ != Motive::cooled_files && !(purpose_.promotes && view_.filesystem.options.ssd_spread) &&
         (chunk == nullptr || !view_.unserved.contains(chunk->start));
}

void Inspector::sight(BytesByChunk& chunks, const FileExtent& extent) const {
  if (const Chunk* chunk = chunk_holding(view_.layout.chunks, extent.address))
    chunks[chunk->start] += extent.on_disks();
}

Hindrance Inspector::lasting_hindrance(FileId id, const Inode& inode) {
  if (tree_.subvolume(id.subvolume).read_only) return Hindrance::read_only;
  if (inode.immutable) return Hindrance::immutable;
  if (inode.verity) return Hindrance::verity;
  return inode.checksummed && view_.filesystem.options.no_checksums ? Hindrance::checksums : Hindrance::none;
}

// As btrfs_run_delalloc_range() and inode_need_compress() decide for a new write to it.
bool Inspector::would_be_compressed(const Inode& inode) const {
  const MountOptions& options = view_.filesystem.options;
  if (!purpose_.named || !inode.checksummed || inode.no_cow || inode.preallocated) return false;
  return options.forces_compression || (!inode.no_compress && (inode.compress || !options.compression.empty()));
}

bool Inspector::is_leased(FileId file) {
  if (uptime() - leases_read_at_ > kLeaseListLasts) {
    leased_ = leased_inodes(view_.btrfs);
    leases_read_at_ = uptime();
  }
  return leased_.contains(file.inode);
}

bool Inspector::stays(FileId file) {
  const auto inode = finder_.rule_of(file) == Rule::chosen ? tree_.inode(file) : std::nullopt;
  return !inode || lasting_hindrance(file, *inode) != Hindrance::none || is_leased(file);
}

// No deduplication reaches there.
bool Inspector::reaches_past_end(InspectedFile& subject, const FileExtent& part) {
  if (!subject.inode.preallocated) return false;
  if (!subject.reaching_past_end) {
    std::set<Bytes>& addresses = subject.reaching_past_end.emplace();
    const Bytes end = round_up(subject.inode.size, Sysfs(view_.btrfs.uuid()).sector_size());
    tree_.visit_extents(subject.file.id, {end}, [&](const FileExtent& extent) {
      if (!extent.written) addresses.insert(extent.address);
      return true;
    });
  }
  return subject.reaching_past_end->contains(part.address);
}

ExtentFacts Inspector::facts_of(InspectedFile& subject, const FileExtent& part, std::set<Sharer>& sharers) {
  const FileId id = subject.file.id;
  const Subvolume& own = tree_.subvolume(id.subvolume);
  ExtentFacts facts{.preallocated_past_end = reaches_past_end(subject, part),
                    .would_be_recompressed = would_be_compressed(subject.inode)};
  sharers = {Sharer::of(id, part)};
  const bool has_more_references = backrefs_.item_at(part.address).value_or(ExtentItem{}).refs > 1;
  std::set<FileId> met{id};
  bool in_writable_snapshots = false;
  for (const auto& [file, held] :
       has_more_references ? backrefs_.writable_holders(part.address) : std::vector<ExtentHolder>{}) {
    if (!met.contains(file) && (!purpose_.named || stays(file))) {
      const bool is_snapshot = file.subvolume != id.subvolume && tree_.subvolume(file.subvolume).family == own.family &&
                               (file.inode == id.inode || part.generation <= own.last_snapshot);
      (is_snapshot ? in_writable_snapshots : facts.has_staying_sharer) = true;
      continue;
    }
    met.insert(file);
    sharers.insert(Sharer::of(file, held));
  }
  facts.reflinked = facts.has_staying_sharer || sharers.size() > 1;

  if (facts.reflinked) {
    facts.in_snapshots = in_writable_snapshots || std::ranges::any_of(met, [&](FileId file) {
                           return part.generation <= tree_.subvolume(file.subvolume).newest_snapshot;
                         });
  } else if (has_more_references || subject.opened || part.generation <= own.last_snapshot) {
    // Where the file is open anyway, this also finds a reflink that no commit has recorded yet.
    facts.in_snapshots = open(subject) >= 0 && subject.shared.contains(open(subject), part.offset);
  }
  for (const FileId file : met) {
    if (const auto room = headroom_.of_quotas(file.subvolume))
      facts.quota_room = std::min(*room, facts.quota_room.value_or(*room));
  }
  if (facts.in_snapshots) facts.snapshot_room = headroom_.of_snapshots(id.subvolume);
  return facts;
}

std::shared_ptr<const ExtentVerdict> Inspector::judge(InspectedFile& subject, const FileExtent& part) {
  const auto known = verdicts_.find(part.address);
  if (known != verdicts_.end() && known->second->sharers.contains(Sharer::of(subject.file.id, part)))
    return known->second;
  auto verdict = std::make_shared<ExtentVerdict>();
  // Only a rewrite packs again what a promotion may have unpacked.
  const bool may_be_unpacked = !purpose_.promotes && !part.compressed && would_be_compressed(subject.inode) &&
                               file_chunk_holding(view_.layout, part.address) != nullptr;
  const bool has_choice = may_relocate(part) && !may_be_unpacked;
  // That spares looking up who else holds it.
  if ((part.compressed || view_.relocates_all) && has_choice)
    return std::make_shared<ExtentVerdict>(ExtentVerdict{Hindrance::shared, true});
  const ExtentFacts facts = facts_of(subject, part, verdict->sharers);
  verdict->in_snapshots = facts.in_snapshots;
  verdict->hindrance = hindrance_to_rewrite(part, facts, purpose_);
  if (!is_free_to_rewrite(part, facts) && has_choice)
    std::tie(verdict->hindrance, verdict->relocates) = std::pair(Hindrance::shared, true);
  if (subject.file.hindrance != Hindrance::none) return verdict;
  if (verdict->hindrance == Hindrance::none && facts.in_snapshots)
    headroom_.charge_snapshots(subject.file.id.subvolume, part.disk_length);
  if ((sharers_remembered_ += verdict->sharers.size()) > kMostExtentsRemembered) {
    verdicts_.clear();
    sharers_remembered_ = 0;
  }
  return verdicts_[part.address] = verdict;
}

void Inspector::count(InspectedFile& subject, const FileExtent& part, PieceTally& tally) {
  PendingFile& file = subject.file;
  if (file.hindrance != Hindrance::none) return tally.add(part);
  bool is_first_part = !verdicts_.contains(part.address);
  const auto verdict = judge(subject, part);
  if (counted_.size() > 4 * kMostExtentsRemembered) counted_ = {};
  const auto fresh = verdict->sharers.size() > 1 ? counted_.add(part) : std::vector{part};
  if (verdict->relocates) {
    for (const FileExtent& own : fresh) sight(sightings_.to_relocate, own);
    return;
  }
  file.follows += part.length;
  for (const FileExtent& own : fresh) {
    file.follows -= own.length;
    if (verdict->hindrance != Hindrance::none) {
      file.refused += own.on_disks();
      file.refusal = verdict->hindrance;
      continue;
    }
    tally.add(own);
    sight(sightings_.to_copy, own);
    const bool already_sent = own.generation <= tree_.subvolume(file.id.subvolume).newest_read_only_snapshot;
    RewriteCosts costs =
        costs_of_rewrite(own, std::exchange(is_first_part, false), verdict->in_snapshots, already_sent);
    if (!purpose_.promotes) costs.unpacked = 0;
    file.costs.add(costs);
  }
}

PendingFile Inspector::inspect(FileId id, FileRange range) {
  PendingFile file{id, range};
  PieceTally tally(view_.layout.size_classes);
  std::optional<InspectedFile> subject;
  Hindrance untouchable = Hindrance::none;
  tree_.visit_extents(id, range, [&](const FileExtent& extent) {
    sightings_.is_live |= extent.is_partly_overwritten();
    if (!is_misplaced(extent)) {
      const Chunk* chunk = purpose_.promotes ? chunk_holding(view_.layout.chunks, extent.address) : nullptr;
      if (chunk != nullptr && is_on_ssds(view_.layout, *chunk) && view_.layout.file_chunk_at(chunk->start) == nullptr)
        sight(sightings_.on_ssds, extent);
      return true;
    }
    if (!subject) {
      const auto inode = tree_.inode(id);
      if (!inode || !S_ISREG(inode->mode)) return false;
      subject.emplace(InspectedFile{file, *inode});
      untouchable = lasting_hindrance(id, *inode);
      // Only its contents tell a swapfile, and only a file without copy-on-write can be one.
      if (inode->no_cow && untouchable == Hindrance::none) open(*subject);
    }
    if (untouchable != Hindrance::none && may_relocate(extent)) {
      sight(sightings_.to_relocate, extent);
      return true;
    }
    if (untouchable != Hindrance::none) file.hindrance = untouchable;
    count(*subject, extent, tally);
    return true;
  });
  file.bytes = tally.total();
  if (file.error == ESTALE) return {id, range};
  if (file.bytes.total() == 0 && file.hindrance == Hindrance::none) file.hindrance = file.refusal;
  return file;
}

int Inspector::open(InspectedFile& subject) {
  if (subject.opened) return subject.opened->get();
  Fd& opened = *(subject.opened = std::make_shared<Fd>());
  PendingFile& file = subject.file;
  file.hindrance = lasting_hindrance(file.id, subject.inode);
  if (file.hindrance == Hindrance::none && is_leased(file.id)) file.hindrance = Hindrance::leased;
  if (file.hindrance != Hindrance::none || !S_ISREG(subject.inode.mode)) return -1;

  opened = open_by_number(view_.btrfs, file.id, subject.inode, O_RDONLY | O_NOATIME | O_NONBLOCK);
  if (!opened) {
    file.error = errno;
    file.hindrance = errno == EWOULDBLOCK ? Hindrance::leased : Hindrance::failed;
  } else if (subject.inode.no_cow && has_swap_signature(opened.get())) {
    file.hindrance = Hindrance::swap;
    opened.close();
  }
  return opened.get();
}

}  // namespace tierd
