#include "btrfs/members.hpp"

#include <endian.h>
#include <linux/btrfs_tree.h>

#include <algorithm>
#include <map>

#include "base/files.hpp"
#include "btrfs/patched.hpp"
#include "btrfs/trees.hpp"

namespace tierd {
namespace {

MemberDevice member_from(const DeviceInfo& info, const Sysfs& sysfs) {
  MemberDevice member{info, sysfs.missing(info.id), read_line(sysfs.device_path(info.id, "writeable")) != "0"};
  if (member.missing) {
    member.path.clear();
  } else {
    const auto number = device_number(member.path);
    member.block = number ? block_device(*number) : block_device(base_name(member.path));
  }
  return member;
}

bool is_gone(const std::string& name) { return capacity_of(name) == 0; }

// The kernel writes the superblock through the device's page cache, so this seldom reads from a disk.
std::optional<DeviceInfo> device_in_superblock(const std::string& name) {
  constexpr off_t kDeviceItemAt = 64 * KiB + 0xc9;
  const std::string mapped = read_line("/sys/class/block/" + name + "/dm/name");
  const std::string path =
      mapped.empty() || !exists("/dev/mapper/" + mapped) ? "/dev/" + name : "/dev/mapper/" + mapped;
  btrfs_dev_item item{};
  if (pread(Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC)).get(), &item, sizeof item, kDeviceItemAt) != sizeof item)
    return std::nullopt;
  return DeviceInfo{le64toh(item.devid), uuid_text(item.uuid), path, le64toh(item.total_bytes),
                    le64toh(item.bytes_used)};
}

}  // namespace

std::vector<MemberDevice> read_members(const std::string& uuid, const Btrfs* btrfs) {
  const Sysfs sysfs(uuid);
  auto unclaimed = list_directory(sysfs.path("devices"));
  const bool patched = has_hints(sysfs);
  const bool knows_devices = btrfs != nullptr || geteuid() == 0;
  std::map<DevId, DeviceInfo> recorded;
  for (const std::string& name : unclaimed) {
    if (const auto info = btrfs == nullptr && knows_devices ? device_in_superblock(name) : std::nullopt)
      recorded[info->id] = *info;
  }
  std::vector<MemberDevice> members;
  for (const DevId id : sysfs.devids()) {
    const auto info =
        btrfs != nullptr ? btrfs->device(id) : recorded.try_emplace(id, DeviceInfo{.id = id}).first->second;
    if (!info) continue;
    MemberDevice& member = members.emplace_back(member_from(*info, sysfs));
    if (patched) member.hint = read_hint(sysfs, id);
    // The path is the one given at mount time, and may since have come to mean another disk.
    if (member.block && std::erase(unclaimed, member.block->name) == 0) member.block.reset();
  }
  const auto unresolved = [](const MemberDevice& member) { return !member.missing && !member.block; };
  if (unclaimed.size() == 1 && std::ranges::count_if(members, unresolved) == 1) {
    std::ranges::find_if(members, unresolved)->block = block_device(unclaimed.front());
  }
  const bool some_vanished = knows_devices && std::ranges::any_of(unclaimed, is_gone);
  for (MemberDevice& member : members) {
    member.missing |= member.block ? member.block->vanished : some_vanished;
    member.errors = sysfs.errors(member.id).value_or(ErrorCounts{});
  }
  return members;
}

bool lacks_a_member(const Sysfs& sysfs) {
  return std::ranges::any_of(sysfs.devids(), [&](DevId id) { return sysfs.missing(id); }) ||
         std::ranges::any_of(list_directory(sysfs.path("devices")), is_gone);
}

void add_stored_hints(std::vector<MemberDevice>& members, const Btrfs& btrfs) try {
  if (geteuid() != 0 || has_hints(Sysfs(btrfs.uuid()))) return;
  const auto stored = read_stored_hints(btrfs);
  for (MemberDevice& member : members) {
    if (stored.contains(member.id)) member.hint = stored.at(member.id);
  }
} catch (const Error&) {
  if (mounted_filesystem(btrfs.uuid()).writable()) throw;
}

}  // namespace tierd
