// Occupies room in a nameless file, so that the next extent lands elsewhere or the kernel allocates a chunk. All of it
// comes back with the descriptor, whatever ends the process.
#pragma once

#include <functional>

#include "btrfs/btrfs.hpp"
#include "policies/levers/tallies.hpp"

namespace tierd {

// The first two throw to end the work. They are called for every piece, and pace themselves.
struct HoldLimits {
  std::function<void()> check_stop;
  std::function<void(Bytes held)> check_floor;
  Bytes cap = ~Bytes{0};
};

class BelowFloor : public Error {
 public:
  BelowFloor() : Error("free space has reached the floor") {}
};
// For a hold that no guard watches. They throw Interrupted and BelowFloor.
HoldLimits limits_for(const Btrfs& btrfs, Bytes floor, Bytes cap, const std::function<bool()>& stopping);

class SpaceHold {
 public:
  SpaceHold(const Btrfs& btrfs, Fd file, HoldLimits limits);

  int fd() const { return file_.get(); }
  Bytes end() const { return end_; }
  Bytes held() const { return end_ - start_ - freed_; }

  // Each is false, and takes nothing, at the cap. The piece goes to the oldest chunk of its size class with room.
  bool take(Bytes length, const std::function<void(const HeldPiece&)>& landed);
  // Piece after piece, until `enough` says so.
  bool take_until(Bytes length, const std::function<bool(const HeldPiece&)>& enough);
  // What of the range it does not hold yet, in one call, and with no look at where that lands.
  bool take_blindly(FileRange range);
  // From now on, each piece follows the last one, and the first follows this preallocated range of another file.
  void follow(int file, FileRange range);
  // With `on`, the kernel searches for each next piece's place from the last one on, and not from the oldest chunk.
  void follow_own(bool on) { overlap_ = on ? 4 * KiB : 0; }
  // About a MiB of tree blocks, as extended attributes. That is many times quicker than relocating as many.
  bool take_metadata();
  void free(FileRange range);  // it is usable again after the next commit

 private:
  bool may_take(Bytes length, Bytes held) const;

  const Btrfs& btrfs_;
  const Fd file_;
  const HoldLimits limits_;
  const Bytes start_;
  Bytes end_;
  Bytes freed_ = 0;
  Bytes overlap_ = 0;  // of each piece with the last
  Bytes tree_blocks_ = 0;
  std::vector<Chunk> at_outset_;  // once a piece has been looked for
  std::vector<Chunk> chunks_;
  const Chunk* last_ = nullptr;
};

Fd nameless_file(const Btrfs& btrfs);  // in the top-level subvolume
void allocate(int file, Bytes offset, Bytes length, int mode = 0);
void punch(int file, Bytes from, Bytes to);
Bytes address_of(int file, Bytes offset);
void share_range(int from, FileRange range, int to, Bytes offset);

}  // namespace tierd
