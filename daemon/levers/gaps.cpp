#include "levers/gaps.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "btrfs/file_tree.hpp"
#include "btrfs/quotas.hpp"
#include "levers/plugs.hpp"

namespace tierd {
namespace {

const char* name_of(RoomFiles::Part part) { return part == RoomFiles::Part::anchors ? "write-room" : "gaps"; }

struct stat status_of_own(int file) {
  struct stat status {};
  if (fstat(file, &status) != 0) fail_with_errno("cannot look at a file of tierd's own");
  return status;
}

Bytes bytes_in(int file) { return static_cast<Bytes>(status_of_own(file).st_blocks) * 512; }

void visit_pieces(const Btrfs& btrfs, int file, const std::vector<Chunk>& chunks,
                  const std::function<void(const Chunk&, const FileExtent&)>& visit) {
  FileTree(btrfs).visit_extents(file_id_of(file, status_of_own(file).st_ino), {}, [&](const FileExtent& piece) {
    if (const Chunk* chunk = chunk_holding(chunks, piece.address)) visit(*chunk, piece);
    return true;
  });
}

}  // namespace

// A search that begins at the last piece passes over the gaps before it in the same chunk. So the sweep is repeated
// until one from the oldest chunk finds nothing. Beginning there each time would take a walk of every block group.
bool hold_gaps(const Btrfs& btrfs, SpaceHold& hold, const std::vector<Bytes>& lengths, Bytes until, Bytes room_there) {
  Bytes pinned = 0;
  for (const Bytes length : lengths) {
    for (size_t taken = 2; taken > 1;) {
      if (pinned > 0 && pinned + 2 * length > room_there) {
        btrfs.commit();
        pinned = 0;
      }
      taken = 0;
      hold.follow_own(false);
      FileRange last;
      const bool has_arrived = hold.take_until(length, [&](const HeldPiece& piece) {
        hold.follow_own(true);
        ++taken;
        last = piece.range;
        return piece.chunk.start >= until;
      });
      hold.follow_own(false);
      if (!has_arrived) return false;
      hold.free(last);
      pinned += length;
    }
  }
  return true;
}

Bytes free_pieces(const Btrfs& btrfs, int file, const std::vector<Chunk>& chunks,
                  const std::function<bool(const Chunk&, const FileExtent&)>& goes) {
  std::vector<FileRange> runs;
  Bytes freed = 0;
  visit_pieces(btrfs, file, chunks, [&](const Chunk& chunk, const FileExtent& piece) {
    if (!goes(chunk, piece)) return;
    append_run(runs, {piece.offset, piece.end()});
    freed += piece.length;
  });
  for (const FileRange& run : runs) punch(file, run.from, run.to);
  return freed;
}

void count_pieces(const Btrfs& btrfs, int file, const std::vector<Chunk>& chunks, bool are_anchors,
                  std::map<Bytes, HeldPieces>& held) {
  visit_pieces(btrfs, file, chunks, [&](const Chunk& chunk, const FileExtent& piece) {
    HeldPieces& there = held[chunk.start];
    there.bytes[size_class_of(piece.length)] += piece.length;
    ++there.count;
    there.has_anchor |= are_anchors;
  });
}

Fd nameless_file_for_gaps(const Btrfs& btrfs) {
  if (quota_limits(btrfs, kTopLevelSubvolume).empty()) return nameless_file(btrfs);
  return nameless_file_in(open_home(btrfs, true).get(), false);
}

RoomFiles::RoomFiles(const Btrfs& btrfs, bool make_home) : btrfs_(btrfs), home_(open_home(btrfs, make_home)) {}

// For reading, since only then does it open on a filesystem that has gone read-only.
Fd RoomFiles::open(Part part) const {
  return Fd(home_ ? openat(home_.get(), name_of(part), O_RDONLY | O_NOATIME | O_NOFOLLOW | O_CLOEXEC) : -1);
}

Fd RoomFiles::make(Part part) const {
  Fd file(openat(home_.get(), name_of(part), O_RDWR | O_CREAT | O_NOATIME | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file) fail_with_errno(std::string("cannot open ") + name_of(part) + " in " + kHomeName);
  return file;
}

Bytes RoomFiles::remove(Part part) const {
  const Fd file = open(part);
  if (!file) return 0;
  const Bytes freed = bytes_in(file.get());
  // Whoever has it open would keep its pieces.
  if (ftruncate(make(part).get(), 0) != 0 || unlinkat(home_.get(), name_of(part), 0) != 0)
    fail_with_errno(std::string("cannot remove ") + name_of(part) + " from " + kHomeName);
  return freed;
}

Bytes RoomFiles::free(Part part, const std::vector<Chunk>& chunks,
                      const std::function<bool(const Chunk&)>& goes) const {
  if (!open(part)) return 0;
  const Fd file = make(part);
  const Bytes freed =
      free_pieces(btrfs_, file.get(), chunks, [&](const Chunk& chunk, const FileExtent&) { return goes(chunk); });
  if (bytes_in(file.get()) == 0) remove(part);
  return freed;
}

}  // namespace tierd
