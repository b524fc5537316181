#include "policies/advice.hpp"

#include <algorithm>
#include <set>

#include "policies/commands.hpp"
#include "policies/hints.hpp"
#include "policies/room.hpp"

namespace tierd {
namespace {

std::vector<Bytes> amounts(const Unallocated& unallocated, const std::vector<DevId>& ids) {
  std::vector<Bytes> found;
  found.reserve(ids.size());
  for (const DevId id : ids) found.push_back(unallocated.at(id));
  std::ranges::sort(found, std::greater{});
  return found;
}

void advise_on_strict_roles(const Layout& layout, const Unallocated& unallocated, Kind kind,
                            std::vector<Advice>& advice) {
  const auto admitted = devices_up_to(layout, kind, kLastResort);
  if (admitted.size() == layout.devices.size()) return;
  const Bytes room = room_for(layout, unallocated, kind, kLastResort);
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
void advise_on_crowding(const Layout& layout, const Unallocated& unallocated, const std::vector<DevId>& fast,
                        std::vector<Advice>& advice) {
  const Geometry shape = layout.geometry_of(Kind::data);
  const auto bulk = amounts(unallocated, devices_up_to(layout, Kind::data, kWanted));
  if (shape.striped) {
    advice.push_back(
        {"striped-data",
         "new " + name(layout.profile(Kind::data)) + " data spans the SSDs too, and is then moved off them",
         "To spare it being written twice, set `standing_fence: true`, or use a kernel with hints."});
  } else if (const Bytes roomiest = amounts(unallocated, fast).front();
             bulk.size() >= shape.min_devices &&
             bulk[shape.min_devices - 1] + layout.free_inside[Kind::data] < roomiest + 8 * GiB) {
    advice.push_back(
        {"data-crowding",
         "the data devices have hardly more unallocated space than the SSDs, so new data will take the metadata's room",
         "Delete data or add a data device; tierd moves data back while there is room for it.",
         bulk[shape.min_devices - 1] < 8 * GiB});
  }
}

void advise_on_ssds(const Layout& layout, const Unallocated& unallocated, const std::vector<DevId>& fast,
                    std::vector<Advice>& advice) {
  const Geometry shape = layout.geometry_of(Kind::metadata);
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
  const auto left = amounts(unallocated, fast);
  const Bytes room = true_room(shape, left);
  if (shape.mirrored() && room < left.front() / 2 && left.size() == shape.min_devices) {
    const DevId smallest = std::ranges::min(fast, {}, [&](DevId id) { return unallocated.at(id); });
    advice.push_back({"small-ssd",
                      devids_text({smallest}) + " is the limit: it fills after " + size_text(room) + " more metadata",
                      "Then replace it with a larger one, or add an SSD."});
  }
}

}  // namespace

Unallocated unallocated_of(const Layout& layout) {
  std::vector<Bytes> taken(layout.devices.size(), MiB);
  for (const Chunk& chunk : layout.chunks) {
    const Bytes length = chunk.stripe_length();
    for (const Stripe& stripe : chunk.stripes) taken[place_of(stripe.devid, layout.devices)] += length;
  }
  Unallocated left;
  for (const Device& device : layout.devices)
    left[device.id] = minus_or_zero(device.size, taken[place_of(device.id, layout.devices)]);
  return left;
}

Bytes room_for(const Layout& layout, const Unallocated& unallocated, Kind kind, Cost most) {
  const auto left = amounts(unallocated, devices_up_to(layout, kind, most));
  const Geometry shape = layout.geometry_of(kind);
  // With fewer wanted devices than copies, each of them is to hold one.
  if (most == kWanted && shape.mirrored() && !left.empty() && left.size() < shape.copies)
    return layout.free_inside[kind] + left.back();
  return layout.free_inside[kind] + true_room(shape, left);
}

FastCopies fast_copies(const Layout& layout) {
  FastCopies copies{.fewest = ~size_t{0}, .of = geometry(layout.profile(Kind::metadata)).copies};
  double total = 1e-9;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind != Kind::metadata) continue;
    const auto is_fast = [&](const Stripe& stripe) {
      return cost(layout.device(stripe.devid).role, chunk.kind) == kWanted;
    };
    const auto fast = static_cast<size_t>(std::ranges::count_if(chunk.stripes, is_fast));
    copies.fewest = std::min(copies.fewest, fast * copies.of / chunk.stripes.size());
    copies.slow_share += real(chunk.used) * (1 - real(fast) / real(chunk.stripes.size()));
    total += real(chunk.used);
  }
  copies.fewest = std::min(copies.fewest, copies.of);
  copies.slow_share /= total;
  return copies;
}

std::optional<Advice> mixed_profiles(const Layout& layout, Kind kind, const std::string& mount) {
  const Profile safest = layout.profile(kind);
  std::set<Profile> others;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind == kind && chunk.profile != safest) others.insert(chunk.profile);
  }
  if (others.empty()) return std::nullopt;
  return Advice{"mixed-profiles",
                name(kind) + " is half-converted: it is " + name(safest) + ", but some chunks are " +
                    join(others, " or ", name<Profile>),
                "To make them all " + name(safest) + ", run " + convert_command(kind, safest, mount) +
                    ". If you were converting to another profile, finish that instead.",
                true};
}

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

std::vector<Advice> advise(const Layout& layout, bool hints_bind, const std::string& mount) {
  std::vector<Advice> advice;
  for (const Kind kind : kKinds) {
    if (auto mixed = mixed_profiles(layout, kind, mount)) advice.push_back(std::move(*mixed));
  }
  if (auto weak = weak_system_chunk(layout, mount)) advice.push_back(std::move(*weak));
  if (std::ranges::any_of(layout.devices, [&](const Device& device) { return misranks(layout, device); })) {
    advice.push_back({"data-only-misranked",
                      "the hint patches for this kernel put data on data-only devices last, so those get the hint "
                      "prefer-data, and take metadata if the SSDs fill",
                      "The patches for 6.18 and later have no such bug."});
  }
  const Unallocated unallocated = unallocated_of(layout);
  if (hints_bind) {
    for (const Kind kind : {Kind::metadata, Kind::data}) advise_on_strict_roles(layout, unallocated, kind, advice);
  }
  const auto fast = devices_up_to(layout, Kind::metadata, kWanted);
  if (fast.empty()) return advice;
  advise_on_ssds(layout, unallocated, fast, advice);
  if (!hints_bind && !devices_up_to(layout, Kind::data, kWanted).empty())
    advise_on_crowding(layout, unallocated, fast, advice);
  return advice;
}

}  // namespace tierd
