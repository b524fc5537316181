#include "policies/model/layout.hpp"

#include <utility>

namespace tierd {

Geometry geometry(Profile profile) {
  switch (profile) {
    case Profile::single:
      return {};
    case Profile::dup:
      return {.copies = 2, .stripes_per_device = 2};
    case Profile::raid0:
      return {.striped = true};
    case Profile::raid1:
      return {.copies = 2, .min_devices = 2};
    case Profile::raid1c3:
      return {.copies = 3, .min_devices = 3};
    case Profile::raid1c4:
      return {.copies = 4, .min_devices = 4};
    case Profile::raid10:
      return {.copies = 2, .min_devices = 2, .device_multiple = 2, .striped = true};
    case Profile::raid5:
      return {.parity = 1, .min_devices = 2, .striped = true};
    case Profile::raid6:
      return {.parity = 2, .min_devices = 3, .striped = true};
  }
  return {};
}

size_t redundancy(Profile profile) {
  const Geometry shape = geometry(profile);
  return profile == Profile::dup ? 1 : 2 * (shape.copies - 1 + shape.parity);
}

bool Chunk::touches(DevId devid) const { return std::ranges::find(stripes, devid, &Stripe::devid) != stripes.end(); }

std::vector<DevId> Chunk::devids() const {
  std::vector<DevId> ids;
  ids.reserve(stripes.size());
  for (const Stripe& stripe : stripes) ids.push_back(stripe.devid);
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

bool Device::shares_disk_with(const Device& other) const {
  return std::ranges::find_first_of(disks, other.disks) != disks.end();
}

const Device& Layout::device(DevId id) const { return devices[place_of(id, devices)]; }

const Chunk* Layout::chunk_at(Bytes start) const {
  const auto found = std::ranges::lower_bound(chunks, start, {}, &Chunk::start);
  return found != chunks.end() && found->start == start ? &*found : nullptr;
}

const FileChunk* Layout::file_chunk_at(Bytes start) const {
  const auto found = std::ranges::lower_bound(file_chunks, start, {}, &FileChunk::start);
  return found != file_chunks.end() && found->start == start ? &*found : nullptr;
}

// A device that is newer than the layout counts as neither an SSD nor an HDD.
BytesByClass payload_by_class(const Layout& layout, const Chunk& chunk) {
  const Contents& own = chunk.contents;
  if (!layout.size_classes) return {{0, chunk.used}};
  if (chunk.owner == Claim::small) return {{own.small}};
  return {{own.small, own.medium, minus_or_zero(chunk.used, own.small + own.medium)}};
}

bool offers_room(const Layout& layout, const Chunk& chunk) {
  const auto keeps_data = [&](const Stripe& stripe) { return layout.device(stripe.devid).keeps_data; };
  return chunk.contents.size_class && std::ranges::all_of(chunk.stripes, keeps_data) &&
         layout.file_chunk_at(chunk.start) == nullptr;
}

bool is_on_ssds(const Layout& layout, const Chunk& chunk) {
  return std::ranges::all_of(chunk.stripes, [&](const Stripe& stripe) {
    const auto place = find_place(stripe.devid, layout.devices);
    return place && layout.devices[*place].role == Role::prefer_metadata;
  });
}

bool suits_demoted_data(const Layout& layout, const Chunk& chunk) {
  const auto is_hdd = [](const Device& device) { return device.role != Role::prefer_metadata; };
  if (std::cmp_less(std::ranges::count_if(layout.devices, is_hdd), geometry(chunk.profile).min_devices))
    return !is_on_ssds(layout, chunk);
  return std::ranges::all_of(chunk.stripes, [&](const Stripe& stripe) {
    const auto place = find_place(stripe.devid, layout.devices);
    return place && is_hdd(layout.devices[*place]);
  });
}

const Chunk* chunk_holding(const std::vector<Chunk>& chunks, Bytes address) {
  const auto after = std::ranges::upper_bound(chunks, address, {}, &Chunk::start);
  const Chunk* chunk = after == chunks.begin() ? nullptr : &*std::prev(after);
  return chunk != nullptr && address < chunk->start + chunk->length ? chunk : nullptr;
}

const FileChunk* file_chunk_holding(const Layout& layout, Bytes address) {
  const Chunk* chunk = chunk_holding(layout.chunks, address);
  return chunk != nullptr ? layout.file_chunk_at(chunk->start) : nullptr;
}

Profile Layout::profile(Kind kind) const {
  Profile best = Profile::single;
  for (const Chunk& chunk : chunks) {
    if (chunk.kind == kind && chunk.profile != best && redundancy(chunk.profile) >= redundancy(best))
      best = chunk.profile;
  }
  return best;
}

Geometry Layout::geometry_of(Kind kind) const {
  Geometry shape = geometry(profile(kind));
  if (shape.striped && shape.parity == 0 && !narrow_stripes) shape.min_devices *= 2;
  return shape;
}

std::string devids_text(const std::vector<DevId>& devids) {
  return (devids.size() == 1 ? "devid " : "devids ") + join(devids, ",", [](DevId id) { return std::to_string(id); });
}

std::string describe_disk(DevId id, const std::string& path, const std::string& model, const std::string& serial) {
  std::vector<std::string> details{path, model, serial.empty() ? "" : "serial " + serial};
  std::erase(details, "");
  return devids_text({id}) + (details.empty() ? "" : " (" + join(details) + ")");
}

}  // namespace tierd
