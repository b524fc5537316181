#include "btrfs/btrfs.hpp"

#include <btrfsutil.h>
#include <fmt/format.h>
#include <linux/btrfs.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>

#include <cstring>

namespace tierd {
namespace {

static_assert(sizeof(off_t) == sizeof(Bytes) && sizeof(fsblkcnt_t) == sizeof(Bytes));

// Bits 0 to 12, and simple quotas.
constexpr uint64_t kKnownIncompatFeatures = 0x1fffU | (1U << 16U);

btrfs_ioctl_feature_flags features(int fd) {
  btrfs_ioctl_feature_flags flags{};
  if (ioctl(fd, BTRFS_IOC_GET_FEATURES, &flags) != 0) fail_with_errno("cannot read the filesystem's features");
  return flags;
}

struct statvfs space_of(int fd) {
  struct statvfs status {};
  if (fstatvfs(fd, &status) != 0) fail_with_errno("cannot read the free space");
  return status;
}

}  // namespace

std::string uuid_text(const uint8_t* bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (int index = 0; index < BTRFS_UUID_SIZE; ++index) {
    if (index == 4 || index == 6 || index == 8 || index == 10) text += '-';
    text += kDigits[bytes[index] / 16];
    text += kDigits[bytes[index] % 16];
  }
  return text;
}

std::optional<std::string> filesystem_uuid(int fd) {
  btrfs_ioctl_fs_info_args info{};
  return ioctl(fd, BTRFS_IOC_FS_INFO, &info) == 0 ? std::optional(uuid_text(info.fsid)) : std::nullopt;
}

Btrfs::Btrfs(const Filesystem& filesystem)
    : uuid_(filesystem.uuid), number_(filesystem.number), options_(filesystem.options) {
  int cause = 0;
  for (const Mount& mount : filesystem.mounts) {
    errno = 0;
    root_ = open_mount(mount);
    if (root_ && filesystem_uuid(root_.get()) == uuid_) return;
    if (!root_) cause = errno;
  }
  throw Error("cannot open " + filesystem.path() + ": " +
              (cause != 0 ? error_text(cause) : "it was unmounted, or another mount hides it"));
}

std::optional<DeviceInfo> Btrfs::device(DevId id) const {
  btrfs_ioctl_dev_info_args info{.devid = id};
  if (ioctl(fd(), BTRFS_IOC_DEV_INFO, &info) != 0) {
    if (errno == ENODEV) return std::nullopt;
    fail_with_errno("cannot look up devid " + std::to_string(id));
  }
  const auto* path = reinterpret_cast<const char*>(info.path);
  return DeviceInfo{
      id, uuid_text(info.uuid), {path, strnlen(path, sizeof info.path)}, info.total_bytes, info.bytes_used};
}

Bytes Btrfs::free_space() const {
  const auto status = space_of(fd());
  return Bytes{status.f_bavail} * status.f_frsize;
}

Bytes Btrfs::size() const {
  const auto status = space_of(fd());
  return Bytes{status.f_blocks} * status.f_frsize;
}

void Btrfs::read_features(Conditions& conditions) const {
  const uint64_t incompat = features(fd()).incompat_flags;
  conditions.zoned = (incompat & BTRFS_FEATURE_INCOMPAT_ZONED) != 0;
  conditions.mixed_block_groups = (incompat & BTRFS_FEATURE_INCOMPAT_MIXED_GROUPS) != 0;
  if (const uint64_t unknown = incompat & ~kKnownIncompatFeatures; unknown != 0) {
    conditions.unknown_features.push_back(fmt::format("incompat features {:#x}", unknown));
  }
}

bool Btrfs::has_block_group_tree() const {
  return (features(fd()).compat_ro_flags & BTRFS_FEATURE_COMPAT_RO_BLOCK_GROUP_TREE) != 0;
}

void Btrfs::resize(DevId id, Bytes size) const {
  if (!try_resize(id, size))
    throw Error(fmt::format("cannot resize devid {} to {} bytes: the disk is smaller", id, size));
}

bool Btrfs::try_resize(DevId id, Bytes size) const {
  btrfs_ioctl_vol_args request{};
  fmt::format("{}:{}", id, size).copy(request.name, BTRFS_PATH_NAME_MAX);
  const int result = ioctl(fd(), BTRFS_IOC_RESIZE, &request);
  if (result > 0) throw Busy();
  if (result < 0 && errno != EFBIG) fail_with_errno(fmt::format("cannot resize devid {} to {} bytes", id, size));
  return result == 0;
}

int Btrfs::balance_chunk(Bytes start, Kind kind) const noexcept {
  const PerKind<uint64_t> flags{{BTRFS_BALANCE_DATA, BTRFS_BALANCE_METADATA, BTRFS_BALANCE_SYSTEM}};
  btrfs_ioctl_balance_args request{.flags = flags[kind]};
  btrfs_balance_args& filter = kind == Kind::data ? request.data : kind == Kind::metadata ? request.meta : request.sys;
  filter.flags = BTRFS_BALANCE_ARGS_VRANGE;
  filter.vstart = start;
  filter.vend = start + 1;
  const int result = ioctl(fd(), BTRFS_IOC_BALANCE_V2, &request);
  return result > 0 ? EINPROGRESS : result < 0 ? errno : 0;
}

std::optional<Bytes> Btrfs::chunk_being_balanced() const {
  btrfs_ioctl_balance_args progress{};
  if (ioctl(fd(), BTRFS_IOC_BALANCE_PROGRESS, &progress) != 0) {
    if (errno == ENOTCONN) return std::nullopt;
    fail_with_errno("cannot ask about the balance");
  }
  for (const btrfs_balance_args* filter : {&progress.data, &progress.meta, &progress.sys}) {
    if ((filter->flags & BTRFS_BALANCE_ARGS_VRANGE) != 0 && filter->vend == filter->vstart + 1) return filter->vstart;
  }
  return std::nullopt;
}

void Btrfs::cancel_balance() const {
  if (ioctl(fd(), BTRFS_IOC_BALANCE_CTL, BTRFS_BALANCE_CTL_CANCEL) != 0 && errno != ENOTCONN) {
    fail_with_errno("cannot cancel the balance");
  }
}

void Btrfs::cancel_device_removal() const {
  btrfs_ioctl_vol_args_v2 request{};
  std::string_view("cancel").copy(request.name, BTRFS_SUBVOL_NAME_MAX);
  if (ioctl(fd(), BTRFS_IOC_RM_DEV_V2, &request) != 0 && errno != ECANCELED && errno != ENOTCONN)
    fail_with_errno("cannot cancel the device removal");
}

void Btrfs::commit() const {
  uint64_t transaction = 0;
  if (btrfs_util_start_sync_fd(fd(), &transaction) != BTRFS_UTIL_OK ||
      btrfs_util_wait_sync_fd(fd(), transaction) != BTRFS_UTIL_OK) {
    fail_with_errno("cannot commit a transaction");
  }
}

}  // namespace tierd
