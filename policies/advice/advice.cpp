#include "policies/advice/advice.hpp"

#include <algorithm>

#include "policies/model/commands.hpp"
#include "policies/model/room.hpp"
#include "policies/planner/blockers.hpp"
#include "policies/roles/hints.hpp"

namespace tierd {
namespace {

std::vector<Bytes> amounts(const Allocator& allocator, const std::vector<DevId>& ids) {
  std::vector<Bytes> found;
  found.reserve(ids.size());
  for (const DevId id : ids) found.push_back(allocator.allocatable(id));
  std::ranges::sort(found, std::greater{});
  return found;
}

void advise_on_strict_roles(const Layout& layout, const Allocator& allocator, Kind kind, std::vector<Advice>& advice) {
  const auto admitted = devices_up_to(layout, usual_affinity(kind), kLastResort);
  if (admitted.size() == layout.devices.size()) return;
  const Bytes room = room_for(layout, allocator, kind, kLastResort);
  const std::string milder =
      kind == Kind::data ? "prefer-metadata in place of metadata-only" : "prefer-data in place of data-only";
  if (room < 4 * std::min(layout.chunk_size[kind], GiB)) {
    advice.push_back({"strict-full",
                      "strict roles leave " + name(kind) + " only " + size_text(room) + ", whatever `df` shows",
                      "Add a device for it, or use " + milder + ".", true});
  } else if (kind == Kind::metadata && admitted.size() <= layout.geometry_of(kind).min_devices) {
    advice.push_back({"strict-no-spare",
                      "metadata may use only " + devids_text(admitted) +
                          ": if one fills or is lost, writes fail although `df` shows free space",
                      "To let it spill over, use " + milder + "."});
  }
}

// Once its chunks are full, the kernel puts data on the devices with the most unallocated space.
void advise_on_crowding(const Layout& layout, const Allocator& allocator, const std::vector<DevId>& fast,
                        std::vector<Advice>& advice) {
  const Geometry shape = layout.geometry_of(Kind::data);
  const auto bulk = amounts(allocator, devices_up_to(layout, kDataOnHdds, kWanted));
  if (shape.striped) {
    advice.push_back(
        {kStripedDataAdvice,
         "new " + name(layout.profile(Kind::data)) + " data spans the SSDs too, and is then moved off them",
         "To spare it being written twice, set `standing_fence: true`, or use a kernel with hints."});
  } else if (const Bytes roomiest = amounts(allocator, fast).front();
             std::ranges::none_of(layout.devices, &Device::keeps_data) && bulk.size() >= shape.min_devices &&
             bulk[shape.min_devices - 1] + layout.free_inside[Kind::data] < roomiest + 8 * GiB) {
    advice.push_back(
        {"data-crowding",
         "the data devices have hardly more unallocated space than the SSDs, so new data will take the metadata's room",
         "Delete data or add a data device; tierd moves data back while there is room for it.",
         bulk[shape.min_devices - 1] < 8 * GiB});
  }
}

void advise_on_ssds(const Layout& layout, const Allocator& allocator, const std::vector<DevId>& fast,
                    bool can_steer_reads, std::vector<Advice>& advice) {
  const Geometry shape = layout.geometry_of(Kind::metadata);
  const auto is_on_every_device = [&](Kind kind) {
    const Geometry own = layout.geometry_of(kind);
    return own.mirrored() && own.copies == layout.devices.size();
  };
  if (fast.size() < shape.min_devices && !can_steer_reads && is_on_every_device(Kind::metadata) &&
      is_on_every_device(Kind::data)) {
    advice.push_back(
        {"few-ssds",
         "tierd cannot speed this pool up: every device already holds a copy of everything, and this kernel cannot be "
         "told which copy to read, so about " +
             percent_text(1 - real(fast.size()) / real(shape.min_devices)) + " of all reads stay on HDDs",
         "Add " + counted(shape.min_devices - fast.size(), "SSD") +
             ", or boot Linux 6.14 or later built with CONFIG_BTRFS_EXPERIMENTAL, on which tierd steers reads."});
    return;
  }
  const auto is_all_on_one_ssd = [&](const Chunk& chunk) {
    return chunk.kind == Kind::metadata && std::ranges::count(fast, chunk.stripes.front().devid) > 0;
  };
  const bool goes_there = std::ranges::any_of(fast, [&](DevId id) { return layout.device(id).role_by_hand; });
  if (layout.profile(Kind::metadata) == Profile::dup &&
      (goes_there || std::ranges::any_of(layout.chunks, is_all_on_one_ssd))) {
    advice.push_back({"dup-on-ssd",
                      "metadata is dup, with both copies on one SSD, so losing that SSD is losing the whole pool",
                      "Keep backups, or convert the metadata to raid1."});
  }
  if (fast.size() < shape.min_devices) {
    const double slow = 1 - real(fast.size()) / real(shape.min_devices);
    advice.push_back({"few-ssds",
                      "only " + std::to_string(fast.size()) + " of " + std::to_string(shape.min_devices) +
                          " metadata copies can be fast, so about " + percent_text(slow) +
                          " of metadata reads stay on HDDs unless reads are steered",
                      "Add " + counted(shape.min_devices - fast.size(), "SSD") +
                          ", or boot a kernel that offers the devid read policy."});
    return;
  }
  const auto left = amounts(allocator, fast);
  const Bytes room = true_room(shape, left);
  if (shape.mirrored() && room < left.front() / 2 && left.size() == shape.min_devices) {
    const DevId smallest = std::ranges::min(fast, {}, [&](DevId id) { return allocator.allocatable(id); });
    advice.push_back({"small-ssd",
                      devids_text({smallest}) + " is the limit: it fills after " + size_text(room) + " more metadata",
                      "Then replace it with a larger one, or add an SSD."});
  }
}

// Nothing can be found without the system chunks.
std::optional<Advice> weak_system_chunk(const Layout& layout, const std::string& mount) {
  const Profile metadata = layout.profile(Kind::metadata);
  const auto weak = std::ranges::find_if(layout.chunks, [&](const Chunk& chunk) {
    return chunk.kind == Kind::system && redundancy(chunk.profile) < redundancy(metadata);
  });
  if (weak == layout.chunks.end()) return std::nullopt;
  return Advice{"system-profile",
                "the system chunk is " + name(weak->profile) + " although metadata is " + name(metadata) +
                    ", and the filesystem cannot be mounted without it",
                "Run " + convert_command(Kind::system, metadata, mount) + ".", true};
}

}  // namespace

Bytes room_for(const Layout& layout, const Allocator& allocator, Kind kind, Cost most) {
  const auto left = amounts(allocator, devices_up_to(layout, usual_affinity(kind), most));
  const Geometry shape = layout.geometry_of(kind);
  // With fewer wanted devices than copies, each of them is to hold one.
  if (most == kWanted && shape.mirrored() && !left.empty() && left.size() < shape.copies)
    return layout.free_inside[kind] + left.back();
  return layout.free_inside[kind] + true_room(shape, left);
}

std::vector<Advice> advise(const Layout& layout, bool hints_bind, const std::string& mount, bool can_steer_reads) {
  std::vector<Advice> advice;
  for (const Kind kind : kKinds) {
    if (const auto mixed = mixed_profiles(layout, kind, mount))
      advice.push_back({"mixed-profiles", mixed->reason, mixed->remedy, true});
  }
  if (auto weak = weak_system_chunk(layout, mount)) advice.push_back(std::move(*weak));
  if (std::ranges::any_of(layout.devices, [&](const Device& device) { return misranks(layout, device); })) {
    advice.push_back({"data-only-misranked",
                      "the hint patches for this kernel put data on data-only devices last, so those get the hint "
                      "prefer-data, and take metadata if the SSDs fill",
                      "The patches for 6.18 and later have no such bug."});
  }
  const Allocator allocator(layout);
  if (hints_bind) {
    for (const Kind kind : {Kind::metadata, Kind::data}) advise_on_strict_roles(layout, allocator, kind, advice);
  }
  const auto fast = devices_up_to(layout, kMetadataOnSsds, kWanted);
  if (fast.empty()) return advice;
  // Whoever is emptying an SSD knows that there is one less.
  const auto is_leaving = [](const Device& device) { return device.is_ssd && device.role == Role::none; };
  if (std::ranges::none_of(layout.devices, is_leaving) || layout.profile(Kind::metadata) == Profile::dup)
    advise_on_ssds(layout, allocator, fast, can_steer_reads, advice);
  if (!hints_bind && !devices_up_to(layout, kDataOnHdds, kWanted).empty())
    advise_on_crowding(layout, allocator, fast, advice);
  return advice;
}

}  // namespace tierd
