// Prepares the move of a chunk of small extents. The kernel puts each into the oldest such chunk that has room,
// wherever that is, and only then makes a new one. So a nameless file takes that room in small pieces, until they reach
// the SSDs. The pieces on the wrong devices stay as plugs while the chunk moves.
#pragma once

#include <set>

#include "kernel/btrfs.hpp"

namespace tierd {

class SmallFiller {
 public:
  // `wanted` are the devices on which the chunk's small extents are to land.
  SmallFiller(const Btrfs& btrfs, const Chunk& moving, std::vector<DevId> wanted);

  void add_a_piece();
  // Frees the room that was found, and that in the moving chunk. One piece keeps each new chunk, and its size class.
  void keep_only_plugs();

  Bytes room() const { return room_; }  // found on the wanted devices
  Bytes plugged() const { return plugged_; }
  Bytes held() const;
  bool made_wrong_chunk() const { return made_wrong_chunk_; }

 private:
  const Btrfs& btrfs_;
  const Chunk moving_;
  const std::vector<DevId> wanted_;
  Fd file_;
  std::vector<Chunk> chunks_;
  const std::vector<Chunk> at_outset_;
  const Chunk* last_ = nullptr;
  std::set<Bytes> anchored_;
  std::vector<bool> kept_;  // for each piece
  Bytes freed_ = 0;
  Bytes room_ = 0;
  Bytes plugged_ = 0;
  bool made_wrong_chunk_ = false;
};

}  // namespace tierd
