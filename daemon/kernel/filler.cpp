#include "kernel/filler.hpp"

#include <fcntl.h>
#include <sys/xattr.h>

#include "base/files.hpp"
#include "kernel/sysfs.hpp"
#include "kernel/trees.hpp"

namespace tierd {
namespace {

constexpr Bytes kBlockOverhead = 512;  // its header, the item and the attribute's name

}  // namespace

Fd nameless_file(const Btrfs& btrfs) {
  const Fd top = open_top_level(btrfs);
  Fd file(openat(top.get(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
  if (!file) fail_with_errno("cannot create a nameless file");
  return file;
}

void allocate(int file, Bytes offset, Bytes length) {
  if (fallocate(file, 0, static_cast<off_t>(offset), static_cast<off_t>(length)) != 0)
    fail_with_errno("cannot allocate space");
}

Fd make_room_for_data(const Btrfs& btrfs, Bytes bytes) {
  Fd file = nameless_file(btrfs);
  for (Bytes at = 0; at < bytes; at += kLongestExtent) allocate(file.get(), at, std::min(kLongestExtent, bytes - at));
  return file;
}

MetadataFiller::MetadataFiller(const Btrfs& btrfs)
    : file_(nameless_file(btrfs)),
      one_block_(read_number(Sysfs(btrfs.uuid()).path("nodesize")).value_or(4 * KiB) - kBlockOverhead, '\0') {}

Bytes MetadataFiller::add_a_little() {
  for (Bytes added = 0; added < MiB; added += one_block_.size()) {
    const std::string name = "trusted.tierd.filler." + std::to_string(blocks_++);
    // Two names with one hash share an item, which then does not fit in a block.
    if (fsetxattr(file_.get(), name.c_str(), one_block_.data(), one_block_.size(), 0) != 0 && errno != EOVERFLOW)
      fail_with_errno("cannot fill the metadata chunks");
  }
  return Bytes{blocks_} * one_block_.size();
}

}  // namespace tierd
