// What follows from where the pieces of a hold have landed. find_free_extent() puts each into the oldest chunk of its
// size class that has room, wherever that is, and only then has a new one made.
#pragma once

#include <set>

#include "policies/model/file_extent.hpp"
#include "policies/model/layout.hpp"

namespace tierd {

struct HeldPiece {
  FileRange range;  // in the hold's file
  Chunk chunk;
  bool is_in_new_chunk = false;  // one that was not there when the hold began

  Bytes length() const { return range.to - range.from; }
};

// For opening file chunks. The pieces in new chunks on the wanted devices become their plugs.
class OpeningTally {
 public:
  struct Opened {
    Bytes start = 0;
    Bytes unplugged = 0;
    std::vector<FileRange> anchors;  // without checksums
    std::vector<FileRange> stock;
  };
  explicit OpeningTally(std::vector<DevId> wanted) : wanted_(std::move(wanted)) {}

  // Files share extents only if both have checksums or neither has, so each chunk needs an anchor of either kind.
  bool next_is_anchor() const { return !opened_.empty() && opened_.back().anchors.empty(); }
  void add(const HeldPiece& piece);
  // From now on, a piece that lands in a later chunk shows that the last one is full, and opens no other.
  void open_no_more() { opens_more_ = false; }

  const std::vector<Opened>& opened() const { return opened_; }
  // One more piece might not fit in it, and so force another chunk to be allocated.
  bool last_is_full(Bytes piece_length) const;
  bool made_wrong_chunk() const { return made_wrong_chunk_; }
  Bytes held_elsewhere() const { return held_elsewhere_; }

 private:
  std::vector<DevId> wanted_;
  std::vector<Opened> opened_;
  Bytes held_elsewhere_ = 0;
  bool opens_more_ = true;
  bool overflowed_ = false;  // the last chunk, since another writer took some of it
  bool made_wrong_chunk_ = false;
};

// For finding room of one size class on the wanted devices. The pieces on the others stay while the chunk moves.
class RoomTally {
 public:
  // `moving` is the start of the chunk that is to move, if any. In a new chunk, `waste` is not counted on.
  RoomTally(std::optional<Bytes> moving, std::vector<DevId> wanted, Bytes waste = 0)
      : moving_(moving), wanted_(std::move(wanted)), waste_(waste) {}

  // True if the piece is the first in a new chunk on the wanted devices.
  bool add(const HeldPiece& piece);
  size_t opened() const { return opened_.size(); }

  Bytes room = 0;
  Bytes plugged = 0;
  bool made_wrong_chunk = false;
  Bytes newest = 0;  // the start of the last chunk with such room: no gap before it may stay open

 private:
  std::optional<Bytes> moving_;
  std::vector<DevId> wanted_;
  Bytes waste_;
  std::set<Bytes> opened_;
};

bool lies_on(const Chunk& chunk, const std::vector<DevId>& devids);

// Of the pieces that leave no gap for an extent of `shortest` or more.
std::vector<Bytes> falling_lengths(Bytes longest, Bytes shortest);

}  // namespace tierd
