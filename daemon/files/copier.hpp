// Copies pieces of files, checks where the copies landed, and has the kernel share those with the files and with their
// reflinks. A file is only ever read, and is whole at every moment, so there is nothing to undo.
#pragma once

#include <deque>

#include "btrfs/member_watch.hpp"
#include "files/destination.hpp"
#include "files/inspector.hpp"
#include "pool/survey.hpp"

namespace tierd {

struct Piece {
  Visit* visit;
  std::shared_ptr<Fd> opened;
  Inode inode;
  std::vector<Part> parts;  // with no gap between them, and all written or all preallocated
  SizeClass size_class;
  bool moves = true;  // or else it is renewed, wherever the kernel likes
  Destination::Room room;
  CopyFile* copy = nullptr;
  Bytes length = 0;  // as it was read

  Bytes offset() const { return parts.front().offset; }
};

class Copier {
 public:
  struct Surroundings {
    const Btrfs& btrfs;
    const PoolFacts& facts;
    int home;
    Inspector& inspector;
    Destination& destination;
    std::set<Bytes>& renewed;  // gains the addresses of the renewed pieces
    Bytes& promoted;           // grows with each copy for the SSDs, whether or not it is used
  };
  Copier(const Surroundings& surroundings, bool promotes);

  void add(Piece piece);
  void flush();
  void drop_batch();
  // Flushes, and lets go of the copies.
  void finish();

  // By address, the old extents that something may still refer to although a part has been replaced.
  std::map<Bytes, Part> take_replaced() { return std::exchange(replaced_, {}); }
  const Degradation& degradation() const { return degradation_; }
  bool has_given_up() const { return degradation_.any() || met_new_snapshot_; }
  const Chunk& chunk_at(Bytes address);

 private:
  using CopyKind = std::pair<bool, std::string>;  // whether it has checksums, and its compression

  std::string compression_for(const Piece& piece) const;
  bool read(Piece& piece);
  void write_copy(Piece& piece);
  bool has_landed(const Piece& piece);
  void drop_newly_snapshotted(std::vector<Piece>& batch);
  void commit_to(const Piece& piece);
  Bytes share_with(const Piece& piece, PendingFile& file, int opened, int64_t shift);

  Surroundings at_;
  const Layout& layout_;
  const bool promotes_;
  MemberWatch members_;
  std::vector<Chunk> chunks_;
  std::vector<Piece> batch_;
  Bytes batched_ = 0;
  std::map<CopyKind, std::deque<CopyFile>> copies_;
  std::string buffer_;
  std::map<Bytes, Part> replaced_;
  Degradation degradation_;
  bool met_new_snapshot_ = false;
};

}  // namespace tierd
