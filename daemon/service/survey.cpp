#include "service/survey.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.hpp"
#include "kernel/note.hpp"
#include "kernel/patched.hpp"
#include "kernel/snapper.hpp"
#include "kernel/sysfs.hpp"
#include "kernel/trees.hpp"
#include "policies/goal.hpp"
#include "service/pause.hpp"
#include "store/undo_record.hpp"

namespace tierd {
namespace {

// Each lookup may cost a seek. The rest count as full until their turn comes near.
constexpr size_t kDataChunksLookedUp = 256;

constexpr const char* kDistrustKey = "hints-not-honoured";

Device device_of(const Member& member, bool hints_in_force) {
  Device device{.id = member.id,
                .size = member.size,
                .role = member.choice.role,
                .role_by_hand = member.choice.source != RoleSource::detected,
                .temporary = member.choice.classification.temporary,
                .hint = hints_in_force ? role_of_hint(member.hint) : std::nullopt};
  for (const PhysicalDisk& disk : member.block.value_or(BlockDevice{}).disks) device.disks.push_back(disk.name);
  return device;
}

std::vector<Chunk*> worth_looking_up(Layout& layout) {
  std::vector<Chunk*> chunks;
  size_t data_chunks = 0;
  for (const Chunk* stray : strays(layout)) {
    if (stray->kind != Kind::data || data_chunks++ < kDataChunksLookedUp)
      chunks.push_back(&layout.chunks[static_cast<size_t>(stray - layout.chunks.data())]);
  }
  return chunks;
}

// Plans are made as if tierd's own fences were lifted, since they will be before any step.
void see_through_fences(const Btrfs& btrfs, Layout& layout) try {
  const auto note = read_note(btrfs);
  for (const FenceRecord& entry : note ? UndoRecord::parse(*note).fences : std::vector<FenceRecord>{}) {
    for (Device& device : layout.devices) {
      if (entry.fence.devid == device.id && entry.fence.to == device.size) device.size = entry.fence.from;
    }
  }
} catch (const Error&) {
  // Whoever looks for leftovers reports a record that cannot be read.
}

Layout read_layout(const Btrfs& btrfs, const std::vector<Member>& members, ChunkMap map, Conditions& conditions) {
  Layout layout{.narrow_stripes = !kernel_older_than(5, 15)};
  const bool hints_in_force = has_hints(Sysfs(btrfs.uuid()));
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
      conditions.missing.push_back(stripe.devid);
    }
  }
  const Sysfs sysfs(btrfs.uuid());
  for (const Kind kind : kKinds) {
    const SpaceInfo space = sysfs.space(kind);
    layout.chunk_size[kind] = sysfs.chunk_size(kind, total_size);
    layout.free_inside[kind] = minus_or_zero(space.total, kind == Kind::data ? space.claimed : space.used);
  }
  see_through_fences(btrfs, layout);
  look_up_usage(btrfs, worth_looking_up(layout));
  return layout;
}

Conditions read_conditions(const Filesystem& filesystem, const std::vector<Member>& members) {
  const Sysfs sysfs(filesystem.uuid);
  Conditions conditions{.read_only = !filesystem.writable(),
                        .old_kernel = kernel_older_than(5, 11),
                        .quotas = exists(sysfs.path("qgroups")) && read_line(sysfs.path("qgroups/mode")) != "squota",
                        .exclusive_operation = sysfs.exclusive_operation()};
  for (const Member& member : members) {
    if (member.missing) conditions.missing.push_back(member.id);
    conditions.seeded |= filesystem.writable() && !member.missing && !member.writable;
  }
  return conditions;
}

// A pool that is below the limit even without tierd's fences has already lost all that snapper may delete.
Bytes snapper_limit_on(const Filesystem& filesystem, const Btrfs& btrfs, const Layout& layout) {
  const Bytes limit = snapper_free_limit(filesystem, btrfs.size());
  return btrfs.free_space() > limit || Scene::of(layout).visible_free() > limit ? limit : 0;
}

std::optional<Btrfs> open_if_allowed(const Filesystem& filesystem) {
  try {
    return Btrfs(filesystem);
  } catch (const Error&) {
    if (geteuid() == 0) throw;
    return std::nullopt;
  }
}

// The trees of a filesystem that went read-only may be damaged, and all else about it is still worth showing.
void read_trees(const Filesystem& filesystem, const std::function<void()>& read) {
  try {
    read();
  } catch (const Error&) {
    if (filesystem.writable()) throw;
  }
}

void name_disks(Survey& survey) {
  for (Member& member : survey.members) {
    if (member.block) add_model_and_serial(*member.block);
  }
}

}  // namespace

Facts distrust_of_hints() { return {{kDistrustKey, kernel_build()}}; }

bool Survey::trusts_hints() const { return has_hints() && fact(facts, kDistrustKey) != kernel_build(); }

Survey take_glance(const Pool& pool) {
  const Btrfs btrfs(pool.filesystem);
  Survey survey{assign_roles(read_members(btrfs.uuid(), &btrfs), pool.config, {}), pool};
  survey.is_glance = true;
  name_disks(survey);
  return survey;
}

Survey take_survey(const Pool& pool, const Store& store) {
  // First, so that a change during the survey makes it look stale rather than fresh.
  std::string fingerprint = fingerprint_of(pool.filesystem);
  Survey survey = take_bare_survey(pool, store);
  survey.fingerprint = std::move(fingerprint);
  name_disks(survey);
  return survey;
}

Survey take_bare_survey(const Pool& pool, const Store& store) {
  const Filesystem& filesystem = pool.filesystem;
  std::vector<std::string> warnings = pool.warnings;
  Facts facts;
  std::optional<Seconds> paused_until;
  // Before the filesystem is opened: a wait for the database must not keep it from being unmounted.
  try {
    auto stored = store.facts_in({filesystem.uuid, kEveryFilesystem});
    paused_until = pause_of(stored.front(), stored.back());
    facts = std::move(stored.front());
  } catch (const Error& error) {
    if (geteuid() == 0) warnings.emplace_back(error.what());
  }
  const auto btrfs = open_if_allowed(filesystem);
  std::optional<ChunkMap> map;
  auto members = read_members(filesystem.uuid, btrfs ? &*btrfs : nullptr, [&] {
    if (btrfs && geteuid() == 0) read_trees(filesystem, [&] { map = read_chunk_map(*btrfs); });
  });
  if (btrfs) add_stored_hints(members, *btrfs);
  Survey survey{assign_roles(members, pool.config, facts), pool};
  survey.warnings.insert(survey.warnings.end(), warnings.begin(), warnings.end());
  survey.facts = std::move(facts);
  const Sysfs sysfs(filesystem.uuid);
  survey.read_policies = sysfs.read_policies();
  survey.kernel = features_of(kernel_release(), has_hints(sysfs), survey.read_policies);
  survey.conditions = read_conditions(filesystem, survey.members);
  survey.conditions.quotas &= !pool.config.mover.allow_quotas;
  survey.paused_until = paused_until;
  if (paused_until) survey.conditions.pause = pause_text(*paused_until);
  if (!btrfs) return survey;
  btrfs->read_features(survey.conditions);
  survey.free_space = btrfs->free_space();
  read_trees(filesystem, [&] {
    if (map) survey.layout = read_layout(*btrfs, survey.members, std::move(*map), survey.conditions);
  });
  if (survey.layout) survey.snapper_limit = snapper_limit_on(filesystem, *btrfs, *survey.layout);
  return survey;
}

std::string fingerprint_of(const Filesystem& filesystem) {
  const Sysfs sysfs(filesystem.uuid);
  std::string text = fmt::format("{} {} {} {}", filesystem.instance, filesystem.writable(), sysfs.exclusive_operation(),
                                 sysfs.used(Kind::data) / GiB);
  const auto btrfs = open_if_allowed(filesystem);
  const bool patched = has_hints(sysfs);
  for (const DevId id : sysfs.devids()) {
    const DeviceInfo device = (btrfs ? btrfs->device(id) : std::nullopt).value_or(DeviceInfo{});
    text += fmt::format(";{} {} {} {} {} {}", id, std::hash<std::string>{}(device.path + device.uuid), device.size,
                        device.allocated, sysfs.missing(id), patched ? read_hint(sysfs, id).value_or(0) : 0);
  }
  return text;
}

Plan plan_for(const Survey& survey, PlanOptions options) {
  const PoolConfig& config = survey.pool.config;
  if (!survey.layout) {
    const Blocker blocker = geteuid() == 0 ? find_blockers({.read_only = true}, {}).front()
                                           : Blocker{"not-root", "only root can read the chunk map",
                                                     "Run tierd as root to see where metadata is."};
    return {
        .state = PlacementState::blocked, .reason = blocker.reason, .remedy = blocker.remedy, .blockers = {blocker}};
  }
  options.min_free = survey.floor();
  options.min_free_is_snappers = survey.floor() > config.mover.min_free;
  options.levers = config.placement == Placement::automatic;
  options.trust_hints = survey.trusts_hints();
  Plan plan = make_plan(*survey.layout, survey.conditions, options);
  if (config.placement == Placement::off) {
    return {.state = PlacementState::off,
            .reason = "the config says `placement: off`",
            .misplaced_metadata = plan.misplaced_metadata,
            .misplaced_data = plan.misplaced_data};
  }
  return plan;
}

}  // namespace tierd
