// The kernel adds a data chunk only when no gap fits an extent, and deletes a chunk that is empty. So fallocate forces
// chunk allocation, and an anchor after each filler keeps its chunk. Fillers are freed batch by batch, to keep `df` up;
// those of the next batch are a little longer, and so do not fit the gaps between the anchors.
#include "levers/reserve.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <set>

#include "btrfs/handles.hpp"
#include "btrfs/sysfs.hpp"
#include "btrfs/trees.hpp"
#include "levers/new_chunks.hpp"
#include "policies/core/tunables.hpp"

namespace tierd {
namespace {

using tunables::kReserveAnchor;

constexpr Bytes kFillerSteps = 128;  // in the longest filler
constexpr const char* kParkedName = ".tierd-reserve";
constexpr const char* kParkedMark = "trusted.tierd.reserve";  // which only root can set
constexpr Bytes kSeparator = 64 * KiB;
constexpr Bytes kMostPairsInOneCall = 16;

// Only within one call does btrfs_fallocate() put an extent after the one before. Separators, made first, tell it
// where each ends.
void add_pairs(SpaceHold& hold, Bytes count, Bytes filler, std::vector<Bytes>& anchors) {
  Bytes end = hold.end();
  for (; count > 0; --count) {
    const Bytes anchor = anchors.emplace_back(end + filler + kSeparator);
    allocate(hold.fd(), anchor - kSeparator, kSeparator);
    allocate(hold.fd(), anchor + kReserveAnchor, kSeparator);
    end = anchor + kReserveAnchor + kSeparator;
  }
  hold.take_blindly({hold.end(), end});
}

// A user's file of the same name is not taken for it.
Fd open_parked(const Fd& top, int access) {
  struct stat status {};
  if (fstatat(top.get(), kParkedName, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode) ||
      status.st_uid != 0)
    return {};
  Fd file(openat(top.get(), kParkedName, access | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (file && fgetxattr(file.get(), kParkedMark, nullptr, 0) < 0) file.close();
  return file;
}

}  // namespace

int Reserve::descriptor(const Btrfs& btrfs) {
  if (!file_) file_ = nameless_file(btrfs);
  return file_.get();
}

void Reserve::park(const Btrfs& btrfs) {
  const Fd file = std::exchange(file_, {});
  // Should either call fail, a reserve that has no name yet goes with its descriptor, and is built again.
  if (file && fsetxattr(file.get(), kParkedMark, "", 0, 0) == 0)
    std::ignore = linkat(file.get(), "", open_top_level(btrfs).get(), kParkedName, AT_EMPTY_PATH);
}

Reserve Reserve::parked_on(const Btrfs& btrfs) {
  Reserve reserve;
  reserve.file_ = open_parked(open_top_level(btrfs), O_WRONLY);
  return reserve;
}

bool has_parked_reserve(const Btrfs& btrfs) { return static_cast<bool>(open_parked(open_top_level(btrfs), O_RDONLY)); }

bool remove_parked_reserve(const Btrfs& btrfs) {
  if (!has_parked_reserve(btrfs)) return false;
  if (unlinkat(open_top_level(btrfs).get(), kParkedName, 0) != 0) fail_with_errno("cannot remove the reserve");
  return true;
}

void grow_reserve(const Btrfs& btrfs, SpaceHold& hold, Bytes bytes, Bytes smallest_chunk) {
  const Sysfs sysfs(btrfs.uuid());
  const Bytes goal = sysfs.allocated(Kind::data) + bytes;
  const Bytes batch = std::max(btrfs.free_space() / tunables::kReserveBatches, GiB);
  const Bytes step = round_down(
      std::min(longest_extent(SizeClass::large), smallest_chunk - kReserveAnchor - MiB) / kFillerSteps, kSeparator);
  const Bytes longest = step * kFillerSteps;
  std::vector<Bytes> anchors;
  const auto lacking = [&] { return minus_or_zero(goal, sysfs.allocated(Kind::data)); };
  for (Bytes filler = longest - (tunables::kReserveBatches + 3) * step; lacking() > 0; filler += step) {
    const size_t first_anchor = anchors.size();
    Bytes from = hold.end();
    // The longest filler has no next one, so its batch goes on to the end.
    while (lacking() > 0 && (hold.end() - from < batch || filler == longest))
      add_pairs(hold, std::clamp<Bytes>(std::min(lacking(), batch) / GiB, 1, kMostPairsInOneCall), filler, anchors);
    if (!anchors.empty()) await_new_chunks(btrfs, address_of(hold.fd(), anchors.back()));
    for (size_t index = first_anchor; index < anchors.size(); from = anchors[index++] + kReserveAnchor)
      hold.free({from, anchors[index]});
    btrfs.commit();  // freed extents are usable only after a commit
    if (filler == longest) break;
  }
  const auto chunks = read_chunk_map(btrfs).chunks;
  std::set<Bytes> anchored;
  for (const Bytes anchor : anchors) {
    const Chunk* chunk = chunk_holding(chunks, address_of(hold.fd(), anchor));
    if (chunk == nullptr || !anchored.insert(chunk->start).second) hold.free({anchor, anchor + kReserveAnchor});
  }
  btrfs.commit();
}

}  // namespace tierd
