// The kernel adds a data chunk only when no gap fits an extent, and deletes a chunk that is empty. So fillers call
// the chunks forth, and an anchor after each filler keeps them. Fillers are freed batch by batch, to keep `df` up;
// those of the next batch are a little longer, and so do not fit the gaps between the anchors.
#include "kernel/reserve.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <set>

#include "kernel/filler.hpp"
#include "kernel/handles.hpp"
#include "kernel/sysfs.hpp"
#include "kernel/trees.hpp"
#include "policies/core/tunables.hpp"

namespace tierd {
namespace {

using tunables::kReserveAnchor;

constexpr Bytes kFillerSteps = 128;  // in the longest filler
constexpr const char* kParkedName = ".tierd-reserve";
constexpr const char* kParkedMark = "trusted.tierd.reserve";  // which only root can set
constexpr Bytes kSeparator = 64 * KiB;
constexpr Bytes kMostPairsInOneCall = 16;

// Only within one call does the kernel put an extent after the one before. Separators, made first, tell it where
// each ends. Returns the new end of the file.
Bytes add_pairs(int file, Bytes first, Bytes count, Bytes filler, std::vector<Bytes>& anchors) {
  Bytes end = first;
  for (; count > 0; --count) {
    allocate(file, end + filler, kSeparator);
    anchors.push_back(end + filler + kSeparator);
    allocate(file, anchors.back() + kReserveAnchor, kSeparator);
    end = anchors.back() + kReserveAnchor + kSeparator;
  }
  allocate(file, first, end - first);
  return end;
}

void keep_one_anchor_per_chunk(const Btrfs& btrfs, int file, const std::vector<Bytes>& anchors,
                               const std::function<void()>& check_stop) {
  const auto chunks = read_chunk_map(btrfs).chunks;
  std::set<Bytes> anchored;
  for (const Bytes anchor : anchors) {
    check_stop();
    const Chunk* chunk = chunk_holding(chunks, address_of(file, anchor));
    if (chunk == nullptr || !anchored.insert(chunk->start).second) punch(file, anchor, anchor + kReserveAnchor);
  }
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

void grow_reserve(const Btrfs& btrfs, int file, Bytes bytes, Bytes smallest_chunk,
                  const std::function<void(Bytes held)>& check, const std::function<void()>& check_stop) {
  const Sysfs sysfs(btrfs.uuid());
  const Bytes goal = sysfs.allocated(Kind::data) + bytes;
  const Bytes batch = std::max(btrfs.free_space() / tunables::kReserveBatches, GiB);
  const Bytes step =
      round_down(std::min(kLongestExtent, smallest_chunk - kReserveAnchor - MiB) / kFillerSteps, kSeparator);
  const Bytes longest = step * kFillerSteps;
  auto end = static_cast<Bytes>(lseek(file, 0, SEEK_END));
  std::vector<Bytes> anchors;
  const auto lacking = [&] { return minus_or_zero(goal, sysfs.allocated(Kind::data)); };
  for (Bytes filler = longest - (tunables::kReserveBatches + 3) * step; lacking() > 0; filler += step) {
    const size_t first_anchor = anchors.size();
    Bytes from = end;
    // The longest filler has no next one, so its batch goes on to the end.
    while (lacking() > 0 && (end - from < batch || filler == longest)) {
      check(first_anchor * kReserveAnchor + end - from);
      end = add_pairs(file, end, std::clamp<Bytes>(std::min(lacking(), batch) / GiB, 1, kMostPairsInOneCall), filler,
                      anchors);
    }
    if (!anchors.empty()) await_new_chunks(btrfs, address_of(file, anchors.back()));
    for (size_t index = first_anchor; index < anchors.size(); from = anchors[index++] + kReserveAnchor) {
      check_stop();
      punch(file, from, anchors[index]);
    }
    btrfs.commit();  // freed extents are usable only after a commit
    if (filler == longest) break;
  }
  keep_one_anchor_per_chunk(btrfs, file, anchors, check_stop);
  btrfs.commit();
}

}  // namespace tierd
