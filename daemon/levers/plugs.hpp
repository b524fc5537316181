// The preallocated pieces that tierd keeps in its file chunks. They lie in a subvolume of their own, the home, which
// snapshots and sends therefore leave out. Plugs keep other writers out of a chunk until a copy needs the room. Anchors
// keep the chunk alive, mark it as tierd's, and draw copies to it; see copy_file.hpp.
#pragma once

#include "btrfs/file_tree.hpp"

namespace tierd {

inline constexpr const char* kHomeName = ".tierd";

// A range of a file that lies in the chunk where a copy is to land.
struct Anchor {
  int file = -1;
  Bytes offset = 0;
  Bytes address = 0;
};

class Plugs {
 public:
  // With `make`, it throws if there is no home and none can be made.
  enum class Access { read, change, make };
  Plugs(const Btrfs& btrfs, Access access);

  int home() const { return home_.get(); }  // negative if there is none
  bool home_is_empty() const;
  bool name_is_taken() const;  // by something that is not the home
  // Also looks up how much those chunks hold.
  std::vector<FileChunk> file_chunks(Layout& layout) const;

  // A nameless file for the stock: the plugs that are released as room is needed. It has checksums if the mount allows.
  Fd new_stock_file() const;
  // Shares a piece of such a file, or else of one without checksums. The first of each in a chunk is an anchor.
  void adopt(Claim claim, SizeClass size_class, bool is_stock, int file, FileRange piece);
  std::optional<Anchor> anchor(const Chunk& chunk, bool checksummed) const;
  // Frees at least that much if it can, and says how much. The room is usable after the next commit.
  Bytes release(const Chunk& chunk, Bytes amount);
  // The kernel heeds an anchor only once it has loaded the chunk's free space, which freeing anything there makes it
  // do. So each chunk keeps a spare plug. False if it has none.
  bool release_spare(const Chunk& chunk);
  Bytes abandon(const Chunk& chunk);
  void remove_home_if_empty();

 private:
  struct PlugFile {
    std::string name;
    Claim claim;
    std::optional<SizeClass> size_class;  // none if a kernel without classes made it
    bool checksummed;
    bool is_stock;
    Fd file;
    std::vector<FileExtent> pieces;  // by address
  };
  void read_pieces(PlugFile& file) const;
  Bytes free_pieces(const Chunk& chunk, Bytes amount, size_t kept);

  const Btrfs& btrfs_;
  const bool size_classes_;
  Fd home_;
  std::vector<PlugFile> files_;
};

// Empty if there is none. With `make`, it throws if none can be made.
Fd open_home(const Btrfs& btrfs, bool make);
// By its name alone.
bool is_home(FileTree& tree, uint64_t subvolume);
// Without a name, in the home.
Fd nameless_file_in(int home, bool checksummed);

}  // namespace tierd
