#include "kernel/members.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "kernel/patched.hpp"
#include "kernel/sysfs.hpp"
#include "kernel/trees.hpp"

namespace tierd {
namespace {

// `devinfo` is the pool's folder of that name in sysfs.
MemberDevice look_at(const DeviceInfo& info, const Fd& devinfo) {
  const auto is = [&](const char* flag) {
    return read_line(std::to_string(info.id) + "/" + flag, devinfo.get()) != "0";
  };
  MemberDevice member{info, is("missing"), is("writeable")};
  if (member.missing) {
    member.path.clear();
  } else {
    const auto number = device_number(member.path);
    member.block = number ? block_device(*number) : block_device(base_name(member.path));
  }
  return member;
}

}  // namespace

std::vector<MemberDevice> read_members(const std::string& uuid, const Btrfs* btrfs,
                                       const std::function<void()>& meanwhile) {
  const Sysfs sysfs(uuid);
  auto unclaimed = list_directory(sysfs.path("devices"));
  const bool patched = has_hints(sysfs);
  const auto ids = sysfs.devids();
  const Fd devinfo = open_folder(sysfs.path("devinfo"));
  std::vector<std::optional<MemberDevice>> found(ids.size());
  const auto read_one = [&](size_t index) {
    const auto info = btrfs != nullptr ? btrfs->device(ids[index]) : DeviceInfo{.id = ids[index]};
    if (!info) return;
    MemberDevice& member = found[index].emplace(look_at(*info, devinfo));
    if (patched) member.hint = read_hint(sysfs, member.id);
  };
  for_each_index(ids.size(), read_one, meanwhile);
  std::vector<MemberDevice> members;
  for (auto& member : found) {
    if (!member) continue;
    // The path is the one given at mount time, and may since have come to mean another disk.
    if (member->block && std::erase(unclaimed, member->block->name) == 0) member->block.reset();
    members.push_back(std::move(*member));
  }
  const auto unresolved = [](const MemberDevice& member) { return !member.missing && !member.block; };
  if (unclaimed.size() == 1 && std::ranges::count_if(members, unresolved) == 1) {
    std::ranges::find_if(members, unresolved)->block = block_device(unclaimed.front());
  }
  const bool some_vanished = btrfs != nullptr && std::ranges::any_of(unclaimed, has_vanished);
  for (MemberDevice& member : members) {
    member.missing |= member.block ? has_vanished(member.block->name) : some_vanished;
    member.errors = sysfs.errors(member.id).value_or(ErrorCounts{});
  }
  return members;
}

bool lacks_a_member(const Sysfs& sysfs) {
  return std::ranges::any_of(sysfs.devids(), [&](DevId id) { return sysfs.missing(id); }) ||
         std::ranges::any_of(list_directory(sysfs.path("devices")), has_vanished);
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
