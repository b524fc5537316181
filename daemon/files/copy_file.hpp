// A nameless file in which one piece of a user's file at a time is written anew. The kernel puts an uncompressed write
// into the chunk of the file's first extent, if that has room. So the file can begin with a block of an anchor.
#pragma once

#include "levers/plugs.hpp"

namespace tierd {

class CopyFile {
 public:
  static constexpr Bytes kStart = MiB;  // of the piece

  // `compression` is an algorithm or empty. A compressed copy lands wherever there is room.
  CopyFile(const Btrfs& btrfs, int home, bool checksummed, const std::string& compression = "");

  int fd() const { return file_.get(); }
  bool is_checksummed() const { return checksummed_; }
  bool compresses() const { return compresses_; }
  std::vector<FileExtent> extents() const;  // of the piece
  void clear();
  void follow(const Anchor& anchor);
  // The other way to choose the place: the piece is then written where these extents are.
  std::vector<FileExtent> preallocate(Bytes length);
  // It does not wait for the disks.
  void write(std::string_view piece);
  // Waits until the piece is on the disks, and says where. Throws unless all of it is.
  std::vector<FileExtent> wait_until_written();

 private:
  const Btrfs& btrfs_;
  const bool checksummed_;
  const bool compresses_;
  Fd file_;
  FileId id_;
  Bytes block_ = 0;
  Bytes length_ = 0;
  Bytes anchor_address_ = 0;
};

std::string compression_property(int file);  // empty if it has none

// Starts reading the range into the page cache. A deduplication would read what is not there one page at a time.
void read_ahead(int file, FileRange range);

// Makes a range of `target` share the extents of `source`, if the two are equal. The kernel compares them under lock,
// and changes neither the contents nor the times. Returns 0, or an errno, which is EBADE if they differ.
int deduplicate(int source, Bytes source_offset, int target, FileRange range);

}  // namespace tierd
