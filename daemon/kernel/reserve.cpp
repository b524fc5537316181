#include "kernel/reserve.hpp"

#include <fcntl.h>

#include "kernel/sysfs.hpp"
#include "kernel/trees.hpp"
#include "policies/tunables.hpp"

namespace tierd {
namespace {

Fd nameless_file(const Btrfs& btrfs) {
  const Fd top = open_top_level(btrfs);
  Fd file(openat(top.get(), ".", O_TMPFILE | O_EXCL | O_WRONLY | O_CLOEXEC, 0600));
  if (!file) fail_with_errno("cannot create the reserve's file");
  return file;
}

void extend(const Fd& file, Bytes& size, Bytes more) {
  if (fallocate(file.get(), 0, static_cast<off_t>(size), static_cast<off_t>(more)) != 0) {
    fail_with_errno("cannot allocate the reserve");
  }
  size += more;
}

}  // namespace

// The filler takes all room so that the kernel must add chunks. A pin in each keeps it once the filler is gone.
void Reserve::grow(const Btrfs& btrfs, Bytes bytes, const std::function<bool(Bytes held)>& go_on) {
  const Sysfs sysfs(btrfs.uuid());
  if (!pins_) pins_ = nameless_file(btrfs);
  Fd filler = nameless_file(btrfs);
  const Bytes pinned_before = pinned_;
  Bytes filled = 0;
  Bytes allocated = sysfs.allocated(Kind::data);
  const Bytes round = std::min(GiB, std::max(bytes, 4 * tunables::kReservePin));
  for (Bytes added = 0; added < bytes && go_on(filled + pinned_ - pinned_before);) {
    extend(filler, filled, round - tunables::kReservePin);
    const Bytes grown = minus_or_zero(sysfs.allocated(Kind::data), allocated);
    if (grown > 0) extend(pins_, pinned_, tunables::kReservePin);
    allocated = sysfs.allocated(Kind::data);
    added += grown;
  }
  filler.close();
  btrfs.commit();  // freed extents are usable only after a commit
}

}  // namespace tierd
