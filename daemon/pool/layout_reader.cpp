#include "pool/layout_reader.hpp"

#include <fmt/format.h>

#include "btrfs/disk_stats.hpp"
#include "btrfs/patched.hpp"
#include "btrfs/trees.hpp"
#include "btrfs/undo_xattr.hpp"
#include "policies/levers/fence_timing.hpp"
#include "store/undo_record.hpp"

namespace tierd {
namespace {

// Each lookup may cost a seek. The rest count as full until their turn comes near.
constexpr size_t kDataChunksLookedUp = 256;

Device device_of(const Member& member, bool hints_in_force) {
  Device device{.id = member.id,
                .size = member.size,
                .role = member.choice.role,
                .role_by_hand = member.choice.source != RoleSource::detected,
                .temporary = member.choice.classification.temporary,
                .hint = hints_in_force ? role_of_hint(member.hint) : std::nullopt,
                .read_latency = member.block ? mean_read_latency(*member.block) : std::nullopt,
                .is_ssd = member.choice.classification.device_class == DeviceClass::ssd};
  for (const PhysicalDisk& disk : member.block.value_or(BlockDevice{}).disks) device.disks.push_back(disk.name);
  return device;
}

// Of those, only these are read again after each step.
constexpr size_t kNextDataChunks = 16;

std::vector<Chunk*> worth_looking_up(Layout& layout, const Layout* before_step) {
  std::vector<Chunk*> chunks;
  size_t data_chunks = 0;
  for (const Chunk* stray : strays(layout)) {
    if (stray->kind == Kind::data && ++data_chunks > kDataChunksLookedUp) break;
    if (stray->contents.held > 0) continue;  // its sample has left that out
    Chunk& chunk = layout.chunks[static_cast<size_t>(stray - layout.chunks.data())];
    const Chunk* known =
        before_step != nullptr && data_chunks > kNextDataChunks ? before_step->chunk_at(chunk.start) : nullptr;
    if (known != nullptr && known->used > 0 && known->used < known->length) {
      chunk.used = known->used;
    } else {
      chunks.push_back(&chunk);
    }
  }
  return chunks;
}

// New chunks come after all others. If the rest is not as it was, it does not add up to what the devices have.
std::optional<ChunkMap> update_chunk_map(const Btrfs& btrfs, const std::vector<Member>& members, const Layout& before,
                                         const Chunk* moved) {
  constexpr size_t kReadAgain = 16;
  const Chunk& first = before.chunks[minus_or_zero(before.chunks.size(), kReadAgain)];
  ChunkMap map = read_chunk_map(btrfs, 0, first.start);
  if (!is_among(map.chunks, first)) return std::nullopt;
  std::vector<Chunk> older;
  for (const Chunk* chunk = before.chunks.data(); chunk != &first; ++chunk) {
    if (moved == nullptr || chunk->start != moved->start || has_chunk(btrfs, chunk->start))
      older.push_back({chunk->start, chunk->length, chunk->length, chunk->kind, chunk->profile, chunk->stripes});
  }
  map.chunks.insert(map.chunks.begin(), std::move_iterator(older.begin()), std::move_iterator(older.end()));
  std::map<DevId, Bytes> allocated;
  for (const Chunk& chunk : map.chunks) {
    for (const Stripe& stripe : chunk.stripes) allocated[stripe.devid] += chunk.stripe_length();
  }
  const auto adds_up = [&](const Member& member) { return allocated[member.id] == member.allocated; };
  return std::ranges::all_of(members, adds_up) && allocated.size() == members.size() ? std::optional(std::move(map))
                                                                                     : std::nullopt;
}

// A plan frees them before their chunk moves.
void discount_plugs_of_strays(Layout& layout) {
  if (layout.file_chunks.empty()) return;
  for (const Chunk* stray : strays(layout, Kind::data)) {
    const FileChunk* own = layout.file_chunk_at(stray->start);
    if (own == nullptr) continue;
    Chunk& chunk = layout.chunks[static_cast<size_t>(stray - layout.chunks.data())];
    chunk.used = own->held;
    chunk.contents.small = std::min(chunk.contents.small, own->held);
    layout.free_inside[Kind::data] += own->plugs;
  }
}

// Plans are made as if tierd's own fences were lifted, since they will be before any step.
void substitute_original_sizes(const Btrfs& btrfs, const std::vector<Member>& members, Layout& layout) try {
  const auto note = read_undo_xattr(btrfs);
  for (const FenceRecord& entry : note ? UndoRecord::parse(*note).fences : std::vector<FenceRecord>{}) {
    const auto place = find_place(entry.fence.devid, members);
    if (!place) continue;
    const Member& member = members[*place];
    const Bytes capacity = member.block ? capacity_of(member.block->name) : entry.fence.from;
    layout.devices[*place].size =
        size_after_fence(entry.fence.from, entry.fence.to, member.size, capacity).value_or(member.size);
  }
} catch (const Error&) {
  // Whoever looks for leftovers reports a record that cannot be read.
}

}  // namespace

Layout read_layout(const Btrfs& btrfs, const std::vector<Member>& members, Conditions& conditions,
                   const Layout* before_step, const Chunk* moved) {
  auto updated = before_step != nullptr ? update_chunk_map(btrfs, members, *before_step, moved) : std::nullopt;
  ChunkMap map = updated ? std::move(*updated) : read_chunk_map(btrfs);
  Layout layout{.narrow_stripes = !kernel_older_than(5, 15)};
  const bool hints_in_force = has_hints(Sysfs(btrfs.uuid()));
  // Nothing in sysfs tells the series that have this bug from those that do not.
  layout.data_only_ranks_last = hints_in_force && kernel_older_than(6, 18);
  Bytes total_size = 0;
  for (const Member& member : members) {
    layout.devices.push_back(device_of(member, hints_in_force));
    total_size += member.size;
  }
  layout.chunks = std::move(map.chunks);

  if (map.unknown_flags != 0)
    conditions.unknown_features.push_back(fmt::format("block group flags {:#x}", map.unknown_flags));
  for (const Chunk& chunk : layout.chunks) {
    for (const Stripe& stripe : chunk.stripes) {
      if (find_place(stripe.devid, layout.devices)) continue;
      layout.devices.push_back({.id = stripe.devid});
      conditions.degradation.missing.push_back(stripe.devid);
    }
  }
  const Sysfs sysfs(btrfs.uuid());
  layout.size_classes = sysfs.has_size_classes();
  for (const Kind kind : kKinds) {
    const SpaceInfo space = sysfs.space(kind);
    layout.chunk_size[kind] = sysfs.chunk_size(kind, total_size);
    layout.free_inside[kind] = minus_or_zero(space.total, kind == Kind::data ? space.claimed : space.used);
    if (kind == Kind::data) layout.data_used = space.used;
  }
  substitute_original_sizes(btrfs, members, layout);
  return layout;
}

void look_up_strays(const Btrfs& btrfs, Layout& layout, const Layout* before_step) {
  look_up_usage(btrfs, worth_looking_up(layout, before_step));
  discount_plugs_of_strays(layout);
  // A sample may be older than these figures.
  for (Chunk& chunk : layout.chunks) {
    chunk.contents.small = std::min(chunk.contents.small, chunk.used);
    chunk.contents.room = std::min(chunk.contents.room, chunk.length - chunk.used);
  }
}

}  // namespace tierd
