#include "kernel/members.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "kernel/patched.hpp"
#include "kernel/sysfs.hpp"
#include "kernel/trees.hpp"

namespace tierd {

std::vector<MemberDevice> read_members(const std::string& uuid, const Btrfs* btrfs) {
  const Sysfs sysfs(uuid);
  auto unclaimed = list_directory(sysfs.path("devices"));
  const bool patched = has_hints(sysfs);
  std::vector<MemberDevice> members;
  for (const DevId id : sysfs.devids()) {
    const auto info = btrfs != nullptr ? btrfs->device(id) : DeviceInfo{.id = id};
    if (!info) continue;
    MemberDevice member{*info, sysfs.missing(id), read_line(sysfs.device_path(id, "writeable")) != "0"};
    if (patched) member.hint = read_hint(sysfs, id);
    if (member.missing) {
      member.path.clear();
    } else {
      const auto number = device_number(member.path);
      member.block = number ? block_device(*number) : block_device(base_name(member.path));
      // The path is the one given at mount time, and may since have come to mean another disk.
      if (member.block && std::erase(unclaimed, member.block->name) == 0) member.block.reset();
    }
    members.push_back(std::move(member));
  }
  const auto unresolved = [](const MemberDevice& member) { return !member.missing && !member.block; };
  if (unclaimed.size() == 1 && std::ranges::count_if(members, unresolved) == 1) {
    std::ranges::find_if(members, unresolved)->block = block_device(unclaimed.front());
  }
  return members;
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
