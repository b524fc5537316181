#include "files/copy_file.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/files.hpp"
#include "levers/space_hold.hpp"

namespace tierd {

namespace {

constexpr const char* kCompressionProperty = "btrfs.compression";

}  // namespace

CopyFile::CopyFile(const Btrfs& btrfs, int home, bool checksummed, const std::string& compression)
    : btrfs_(btrfs),
      checksummed_(checksummed),
      compresses_(!compression.empty()),
      file_(nameless_file_in(home, checksummed)) {
  struct stat status {};
  if (fstat(fd(), &status) != 0) fail_with_errno("cannot look at a nameless file");
  id_ = file_id_of(home, status.st_ino);
  block_ = static_cast<Bytes>(status.st_blksize);
  // A file that has ever been preallocated is not compressed, even under compress-force.
  if (!compresses_) allocate(fd(), 0, block_);
  // With the property, compress_file_range() does not give up on the file after a piece that would not shrink.
  if (compresses_ && fsetxattr(fd(), kCompressionProperty, compression.data(), compression.size(), 0) != 0)
    fail_with_errno("cannot have a copy compressed with " + compression);
  posix_fadvise(fd(), 0, 0, POSIX_FADV_RANDOM);
}

void CopyFile::clear() {
  if (std::exchange(length_, 0) > 0 && ftruncate(fd(), kStart) != 0) fail_with_errno("cannot empty a nameless file");
}

void CopyFile::follow(const Anchor& anchor) {
  if (std::exchange(anchor_address_, anchor.address) != anchor.address)
    share_range(anchor.file, {anchor.offset, anchor.offset + block_}, fd(), 0);
  // The kernel goes by the extents that it has cached, and only a read that misses the page cache caches one.
  posix_fadvise(fd(), 0, 0, POSIX_FADV_DONTNEED);
  char first = 0;
  if (pread(fd(), &first, 1, 0) < 0) fail_with_errno("cannot read an anchor");
}

std::vector<FileExtent> CopyFile::preallocate(Bytes length) {
  allocate(fd(), kStart, length_ = length);
  return extents();
}

std::vector<FileExtent> CopyFile::extents() const {
  std::vector<FileExtent> found;
  FileTree(btrfs_).visit_extents(id_, {kStart}, [&](const FileExtent& extent) {
    found.push_back(extent);
    return true;
  });
  return found;
}

void CopyFile::write(std::string_view piece) {
  length_ = piece.size();
  if (lseek(fd(), kStart, SEEK_SET) < 0 || !write_all(fd(), piece) ||
      sync_file_range(fd(), kStart, 0, SYNC_FILE_RANGE_WRITE) != 0)
    fail_with_errno("cannot write the copy of a file");
}

std::vector<FileExtent> CopyFile::wait_until_written() {
  // Preallocating what is there already changes nothing. It waits for the extents as fdatasync does, but flushes no
  // cache: the commit that makes a user's file refer to them does that.
  if (sync_file_range(fd(), kStart, 0, SYNC_FILE_RANGE_WRITE_AND_WAIT) != 0)
    fail_with_errno("cannot write the copy of a file");
  allocate(fd(), kStart, length_);

  auto found = extents();
  Bytes written = 0;
  for (const FileExtent& extent : found) written += extent.written ? extent.length : 0;
  if (written != round_up(length_, block_)) throw Error("the copy of a file did not reach the disks whole");
  // So that what is compared with the user's file has come back from the disks.
  posix_fadvise(fd(), kStart, 0, POSIX_FADV_DONTNEED);
  read_ahead(fd(), {kStart, kStart + length_});
  return found;
}

std::string compression_property(int file) {
  std::string value(16, '\0');
  value.resize(std::max<ssize_t>(fgetxattr(file, kCompressionProperty, value.data(), value.size()), 0));
  return value == "no" || value == "none" ? "" : value;
}

void read_ahead(int file, FileRange range) {
  // One call reads no more than the readahead window, which is 4 MiB unless someone has lowered it.
  constexpr Bytes kWindow = MiB;
  for (Bytes at = range.from; at < range.to; at += kWindow)
    posix_fadvise(file, static_cast<off_t>(at), static_cast<off_t>(std::min(kWindow, range.to - at)),
                  POSIX_FADV_WILLNEED);
}

int deduplicate(int source, Bytes source_offset, int target, FileRange range) {
  std::array<uint64_t, (sizeof(file_dedupe_range) + sizeof(file_dedupe_range_info)) / sizeof(uint64_t)> memory{};
  auto* request = reinterpret_cast<file_dedupe_range*>(memory.data());
  request->src_offset = source_offset;
  request->src_length = range.to - range.from;
  request->dest_count = 1;
  request->info[0] = {.dest_fd = target, .dest_offset = range.from};
  if (ioctl(source, FIDEDUPERANGE, request) != 0) return errno;
  return request->info[0].status == FILE_DEDUPE_RANGE_DIFFERS ? EBADE : -request->info[0].status;
}

}  // namespace tierd
