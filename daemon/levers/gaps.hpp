// The gaps in data chunks take new and relocated extents, oldest chunk first. Holding them sends those further on.
#pragma once

#include <functional>
#include <map>

#include "levers/space_hold.hpp"
#include "policies/model/extent_sample.hpp"

namespace tierd {

// Takes every gap of these lengths in the chunks before the one that starts at `until`, which has `room_there` free.
// False at the hold's cap.
bool hold_gaps(const Btrfs& btrfs, SpaceHold& hold, const std::vector<Bytes>& lengths, Bytes until, Bytes room_there);

// Of a file of tierd's own, those that `goes` says. Their room is usable after the next commit. Returns how much.
Bytes free_pieces(const Btrfs& btrfs, int file, const std::vector<Chunk>& chunks,
                  const std::function<bool(const Chunk&, const FileExtent&)>& goes);

// Adds that file's pieces, by the start of their chunk.
void count_pieces(const Btrfs& btrfs, int file, const std::vector<Chunk>& chunks, bool are_anchors,
                  std::map<Bytes, HeldPieces>& held);

// For the gaps that a run of moves holds. It lies in tierd's own subvolume where the top level has a quota limit.
Fd nameless_file_for_gaps(const Btrfs& btrfs);

// The two files in tierd's own subvolume by which new data lands on the SSDs.
class RoomFiles {
 public:
  enum class Part {
    anchors,  // keep empty chunks on the SSDs alive, and give them their size class
    gaps      // on the HDDs, which are held only while a daemon watches free space
  };

  explicit RoomFiles(const Btrfs& btrfs, bool make_home = false);
  Fd open(Part part) const;  // empty if it is not there
  Fd make(Part part) const;
  // Each returns how much it freed, and removes the file if that was all.
  Bytes remove(Part part) const;
  Bytes free(Part part, const std::vector<Chunk>& chunks, const std::function<bool(const Chunk&)>& goes) const;

 private:
  const Btrfs& btrfs_;
  const Fd home_;
};

}  // namespace tierd
