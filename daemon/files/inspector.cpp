#include "files/inspector.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.hpp"
#include "kernel/handles.hpp"
#include "policies/files/pieces.hpp"

namespace tierd {
namespace {

constexpr size_t kMostExtentsRemembered = 100'000;
// Reading the kernel's list holds up every lock on the machine for a moment.
constexpr Seconds kLeaseListLasts = 0.25;

}  // namespace

std::string PendingFile::why() const {
  constexpr std::array texts{"",
                             "it is a read-only snapshot, or lies in one",
                             "it is immutable or append-only",
                             "it is protected by fs-verity",
                             "it is a swapfile",
                             "`data.slow` lists it",
                             "a program such as Samba or the NFS server holds a lease on it",
                             "it keeps changing"};
  return hindrance == Hindrance::failed ? error_text(error) : texts.at(static_cast<size_t>(hindrance));
}

// Preallocated space has nothing to read, and sharing it would void the promise that a write to it succeeds.
bool Inspector::is_misplaced(const FileExtent& extent) const {
  const Chunk* chunk = chunk_holding(layout_.chunks, extent.address);
  if (!extent.written || extent.generation > newest_) return false;
  // A chunk that is newer than the survey is most likely on the HDDs, and the next survey will tell.
  if (chunk == nullptr) return motive_ == Motive::fast_files || motive_ == Motive::hot_files;
  if (motive_ == Motive::cooled_files) return chunk->label == Label::hot_data;
  return is_on_ssds(layout_, *chunk) == (motive_ == Motive::demoted_files);
}

Hindrance Inspector::lasting_hindrance(FileId id, const Inode& inode) {
  const auto subvolume = tree_.subvolumes().find(id.subvolume);
  if (subvolume != tree_.subvolumes().end() && subvolume->second.read_only) return Hindrance::read_only;
  if (inode.immutable) return Hindrance::immutable;
  return inode.verity ? Hindrance::verity : Hindrance::none;
}

PendingFile Inspector::inspect(FileId id, FileRange range) {
  PendingFile file{id, range};
  PieceTally tally(layout_.size_classes);
  tree_.visit_extents(id, range, [&](const FileExtent& extent) {
    if (!is_misplaced(extent)) return true;
    tally.add(extent);
    if (seen_.size() >= kMostExtentsRemembered) seen_.clear();
    if (!seen_.emplace(extent.address, extent.skipped).second) {
      file.shared += extent.length;
    } else if (const auto own = tree_.subvolumes().find(id.subvolume); own != tree_.subvolumes().end()) {
      if (extent.generation <= own->second.newest_snapshot) file.held_by_snapshots += extent.length;
      if (extent.generation <= own->second.newest_read_only_snapshot) file.already_sent += extent.length;
    }
    return true;
  });
  const auto inode = tally.total().total() > 0 ? tree_.inode(id) : std::nullopt;
  if (!inode || !S_ISREG(inode->mode)) return {id, range};
  file.bytes = tally.total();
  file.hindrance = lasting_hindrance(id, *inode);
  // Only its contents tell a swapfile, and only a file without copy-on-write can be one.
  if (inode->no_cow) open(file, *inode);
  return file;
}

Fd Inspector::open(PendingFile& file, const Inode& inode) {
  if (uptime() - leases_read_at_ > kLeaseListLasts) {
    leased_ = leased_inodes(btrfs_);
    leases_read_at_ = uptime();
  }
  file.hindrance = lasting_hindrance(file.id, inode);
  if (file.hindrance == Hindrance::none && leased_.contains(file.id.inode)) file.hindrance = Hindrance::leased;
  if (file.hindrance != Hindrance::none || !S_ISREG(inode.mode)) return {};

  Fd opened = open_by_number(btrfs_, file.id, inode, O_RDONLY | O_NOATIME | O_NONBLOCK);
  if (!opened && errno == ESTALE) {
    file.bytes = {};
  } else if (!opened) {
    file.error = errno;
    file.hindrance = errno == EWOULDBLOCK ? Hindrance::leased : Hindrance::failed;
  } else if (inode.no_cow && has_swap_signature(opened.get())) {
    file.hindrance = Hindrance::swap;
    opened.close();
  }
  return opened;
}

}  // namespace tierd
