// Nameless files that take up room, so that the kernel makes a new chunk. They vanish with their descriptors.
#pragma once

#include <functional>

#include "kernel/btrfs.hpp"

namespace tierd {

inline constexpr Bytes kLongestExtent = 256 * MiB;  // that fallocate makes

Fd nameless_file(const Btrfs& btrfs);  // in the top-level subvolume
void allocate(int file, Bytes offset, Bytes length);
void punch(int file, Bytes from, Bytes to);
Bytes address_of(int file, Bytes offset);

// Has the kernel make any chunks that `bytes` of new data would need. Before each piece, `check` is told how much the
// file holds, and may throw.
Fd make_room_for_data(
    const Btrfs& btrfs, Bytes bytes, const std::function<void(Bytes held)>& check = [](Bytes) {});
// The same for the contents of `moving`, in pieces of its size class, and without counting on the room inside it.
Fd make_room_beside(const Btrfs& btrfs, const Chunk& moving, const std::function<void(Bytes held)>& check);

// Fills tree blocks with extended attributes, which is many times quicker than relocating as many.
class MetadataFiller {
 public:
  explicit MetadataFiller(const Btrfs& btrfs);
  Bytes add_a_little();  // returns how much it holds by now

 private:
  Fd file_;
  std::string one_block_;
  size_t blocks_ = 0;
};

}  // namespace tierd
