// Has the kernel make data chunks of one size class, and turns them into file chunks. It makes one only when no chunk
// of that class has room, so a nameless file first takes all such room in pieces. Those in the new chunks become their
// plugs, and the rest vanish with the file.
#pragma once

#include "kernel/plugs.hpp"

namespace tierd {

class ChunkOpener {
 public:
  // `wanted` are the devices on which the chunks are to lie.
  ChunkOpener(const Btrfs& btrfs, Label claim, SizeClass size_class, std::vector<DevId> wanted);

  void add_a_piece();
  // From now on, a piece that lands in a later chunk shows that the last one is full, and opens no other.
  void open_no_more() { opens_more_ = false; }
  size_t opened() const { return opened_.size(); }
  // One more piece might not fit in it, and so call another chunk forth.
  bool last_is_full() const;
  bool made_wrong_chunk() const { return made_wrong_chunk_; }
  Bytes held() const { return ends_[0] + ends_[1]; }
  Bytes held_elsewhere() const { return held_elsewhere_; }
  void keep_plugs();

 private:
  struct Opened {
    Bytes start = 0;
    Bytes unplugged = 0;
    std::array<std::vector<FileRange>, 2> runs;  // in the file without checksums, and in the one with them
  };

  const Btrfs& btrfs_;
  const Label claim_;
  const SizeClass size_class_;
  const std::vector<DevId> wanted_;
  Plugs plugs_;
  std::array<Fd, 2> files_;
  std::array<Bytes, 2> ends_{};
  std::vector<Chunk> chunks_;
  const std::vector<Chunk> at_outset_;
  const Chunk* last_ = nullptr;
  std::vector<Opened> opened_;
  Bytes held_elsewhere_ = 0;
  bool opens_more_ = true;
  bool overflowed_ = false;  // the last chunk, since another writer took some of it
  bool made_wrong_chunk_ = false;
};

}  // namespace tierd
