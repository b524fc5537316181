#include "service/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "kernel/note.hpp"
#include "kernel/patched.hpp"
#include "kernel/reserve_obstacles.hpp"
#include "kernel/snapper.hpp"
#include "kernel/sysfs.hpp"
#include "kernel/trees.hpp"
#include "policies/goal.hpp"
#include "service/member_watch.hpp"
#include "service/pause.hpp"
#include "store/undo_record.hpp"

namespace tierd {
namespace {

// Each lookup may cost a seek. The rest count as full until their turn comes near.
constexpr size_t kDataChunksLookedUp = 256;

constexpr const char* kDistrustKey = "hints-not-honoured";
constexpr const char* kDistrustTimeKey = "hints-not-honoured-at";

Device device_of(const Member& member, bool hints_in_force) {
  Device device{.id = member.id,
                .size = member.size,
                .role = member.choice.role,
                .role_by_hand = member.choice.source != RoleSource::detected,
                .temporary = member.choice.classification.temporary,
                .hint = hints_in_force ? role_of_hint(member.hint) : std::nullopt,
                .read_latency = member.block ? mean_read_latency(*member.block) : std::nullopt};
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
void see_through_fences(const Btrfs& btrfs, const std::vector<Member>& members, Layout& layout) try {
  const auto note = read_note(btrfs);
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

Layout read_layout(const Btrfs& btrfs, const std::vector<Member>& members, ChunkMap map, Conditions& conditions) {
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
  for (const Kind kind : kKinds) {
    const SpaceInfo space = sysfs.space(kind);
    layout.chunk_size[kind] = sysfs.chunk_size(kind, total_size);
    layout.free_inside[kind] = minus_or_zero(space.total, kind == Kind::data ? space.claimed : space.used);
  }
  see_through_fences(btrfs, members, layout);
  look_up_usage(btrfs, worth_looking_up(layout));
  return layout;
}

Conditions read_conditions(const Filesystem& filesystem, const std::vector<Member>& members) {
  const Sysfs sysfs(filesystem.uuid);
  Conditions conditions{.mount = filesystem.path(),
                        .read_only = !filesystem.writable(),
                        .old_kernel = kernel_older_than(5, 11),
                        .quotas = exists(sysfs.path("qgroups")) && read_line(sysfs.path("qgroups/mode")) != "squota",
                        .exclusive_operation = sysfs.exclusive_operation()};
  for (const Member& member : members) {
    if (member.missing) conditions.degradation.missing.push_back(member.id);
    conditions.seeded |= filesystem.writable() && !member.missing && !member.writable;
  }
  return conditions;
}

void raise_floor_for_snapper(Survey& survey, const Btrfs& btrfs) {
  const Scene scene = Scene::of(*survey.layout);
  Bytes size_now = 0;
  for (const Member& member : survey.members) size_now += member.size;
  // `df` divides the devices' sizes by the number of copies.
  const double copies = real(size_now) / real(std::max<Bytes>(btrfs.size(), 1));
  const auto limits =
      snapper_limits(survey.pool.filesystem, static_cast<Bytes>(real(scene.allocator.total_size()) / copies));
  // A pool that is below the limit even without tierd's fences has already lost all that snapper may delete.
  if (std::max(btrfs.free_space(), scene.visible_free()) > limits.free)
    survey.floor.free = std::max(survey.floor.free, limits.free);
  survey.floor.total_size = static_cast<Bytes>(real(limits.size) * copies);
}

void judge_error_counts(Survey& survey) {
  for (const Member& member : survey.members) {
    const std::string key = std::string(kErrorsKeyPrefix) + member.uuid;
    const auto fields = words(fact(survey.facts, key));
    std::optional<ErrorSighting> last;
    if (fields.size() == 2) last = {parse_number(fields[0]).value_or(0), real(parse_number(fields[1]).value_or(0))};
    const auto sighting = sight_errors(member.errors.all, last, std::floor(wall_time()));
    if (sighting != last)
      survey.to_remember[key] = sighting ? fmt::format("{} {:.0f}", sighting->count, sighting->since) : "";
    if (!sighting || member.missing || wall_time() >= sighting->old_from()) continue;
    survey.conditions.degradation.failing.push_back(member.id);
    survey.errors_old_from = std::max(survey.errors_old_from.value_or(0), sighting->old_from());
  }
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

Facts distrust_of_hints() { return {{kDistrustKey, kernel_build()}, {kDistrustTimeKey, decimal(wall_time() - 1, 0)}}; }

bool Survey::trusts_hints() const {
  const auto since = parse_number(fact(facts, kDistrustTimeKey));
  const Seconds age = since ? wall_time() - real(*since) : 0;
  return has_hints() && (fact(facts, kDistrustKey) != kernel_build() || age < 0 || age > tunables::kDistrustOfHints);
}

Survey take_glance(const Pool& pool) {
  const Btrfs btrfs(pool.filesystem);
  Survey survey{assign_roles(read_members(btrfs.uuid(), &btrfs), pool.config, {}), pool};
  survey.is_glance = true;
  name_disks(survey);
  return survey;
}

Survey take_survey(const Pool& pool, const Store& store, OnStall on_stall) {
  // First, so that a change during the survey makes it look stale rather than fresh.
  std::string fingerprint = fingerprint_of(pool.filesystem);
  Survey survey = take_bare_survey(pool, store, on_stall);
  survey.fingerprint = std::move(fingerprint);
  name_disks(survey);
  return survey;
}

Survey take_bare_survey(const Pool& pool, const Store& store, OnStall on_stall) {
  const Filesystem& filesystem = pool.filesystem;
  std::string database_error;
  Facts facts;
  std::optional<Seconds> paused_until;
  // Before the filesystem is opened: a wait for the database must not keep it from being unmounted.
  try {
    auto stored = store.facts_in({filesystem.uuid, kEveryFilesystem});
    paused_until = pause_of(stored.front(), stored.back());
    facts = std::move(stored.front());
  } catch (const Error& error) {
    if (geteuid() == 0) database_error = error.what();
  }
  const auto btrfs = open_if_allowed(filesystem);
  auto members = read_members(filesystem.uuid, btrfs ? &*btrfs : nullptr);
  const auto stalled = MemberWatch(filesystem.uuid, members).wait_for_stalled();
  const bool reads_trees = btrfs && geteuid() == 0 && (stalled.empty() || on_stall == OnStall::read_trees);
  if (reads_trees) add_stored_hints(members, *btrfs);
  PoolConfig config = pool.config;
  // Only the database tells whether a devid still means the disk that the config was written for.
  if (!database_error.empty())
    std::erase_if(config.devices, [](const ListedDevice& listed) { return parse_number(listed.key); });
  Survey survey{assign_roles(members, config, facts), pool};
  survey.warnings.insert(survey.warnings.end(), pool.warnings.begin(), pool.warnings.end());
  survey.facts = std::move(facts);
  survey.floor.free = config.mover.min_free;
  const Sysfs sysfs(filesystem.uuid);
  survey.read_policies = sysfs.read_policies();
  survey.kernel = features_of(kernel_release(), has_hints(sysfs), survey.read_policies);
  survey.conditions = read_conditions(filesystem, survey.members);
  survey.conditions.quotas &= !pool.config.mover.allow_quotas;
  survey.conditions.degradation.stalled = stalled;
  survey.conditions.database_error = database_error;
  if (btrfs) judge_error_counts(survey);
  // Earlier releases did not record when hints were found wanting.
  if (survey.facts.contains(kDistrustKey) && !survey.facts.contains(kDistrustTimeKey))
    survey.to_remember[kDistrustTimeKey] = distrust_of_hints()[kDistrustTimeKey];
  if (!database_error.empty()) {
    survey.warnings.push_back(database_error);
    survey.to_remember.clear();
  }
  survey.paused_until = paused_until;
  if (paused_until) survey.conditions.pause = pause_text(*paused_until);
  if (!btrfs) return survey;
  btrfs->read_features(survey.conditions);
  survey.free_space = btrfs->free_space();
  if (!reads_trees) return survey;
  read_trees(filesystem, [&] {
    survey.layout = read_layout(*btrfs, survey.members, read_chunk_map(*btrfs), survey.conditions);
    survey.no_reserve = obstacle_to_reserve(*btrfs, filesystem.path());
    raise_floor_for_snapper(survey, *btrfs);
  });
  return survey;
}

std::string fingerprint_of(const Filesystem& filesystem) {
  const Sysfs sysfs(filesystem.uuid);
  std::string text = fmt::format("{} {} {} {} {}", filesystem.instance, filesystem.writable(), lacks_a_member(sysfs),
                                 sysfs.exclusive_operation(), sysfs.used(Kind::data) / GiB);
  const auto btrfs = open_if_allowed(filesystem);
  const bool patched = has_hints(sysfs);
  for (const DevId id : sysfs.devids()) {
    const DeviceInfo device = (btrfs ? btrfs->device(id) : std::nullopt).value_or(DeviceInfo{});
    text += fmt::format(";{} {} {} {} {} {}", id, std::hash<std::string>{}(device.path + device.uuid), device.size,
                        device.allocated, sysfs.errors(id).value_or(ErrorCounts{}).all,
                        patched ? read_hint(sysfs, id).value_or(0) : 0);
  }
  return text;
}

Plan plan_for(const Survey& survey, PlanOptions options) {
  const PoolConfig& config = survey.pool.config;
  if (!survey.layout) {
    const auto blockers = find_blockers(survey.conditions, {});
    const Blocker blocker =
        (geteuid() == 0 || survey.conditions.degradation.any()) && !blockers.empty()
            ? blockers.front()
            : Blocker{"not-root", "only root can read the chunk map", "Run tierd as root to see where metadata is."};
    return {
        .state = PlacementState::blocked, .reason = blocker.reason, .remedy = blocker.remedy, .blockers = {blocker}};
  }
  options.floor = survey.floor;
  options.no_reserve = survey.no_reserve;
  options.min_free_is_snappers = survey.floor.free > config.mover.min_free;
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
