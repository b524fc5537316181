#include "pool/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "kernel/handles.hpp"
#include "kernel/patched.hpp"
#include "kernel/plugs.hpp"
#include "kernel/quotas.hpp"
#include "kernel/reserve_obstacles.hpp"
#include "kernel/snapper.hpp"
#include "kernel/sysfs.hpp"
#include "policies/advice/claims_advice.hpp"
#include "policies/model/commands.hpp"
#include "pool/layout_reader.hpp"
#include "pool/lowered_hints.hpp"
#include "pool/member_watch.hpp"
#include "pool/pause.hpp"

namespace tierd {
namespace {

Conditions read_conditions(const Filesystem& filesystem, const std::vector<Member>& members) {
  const Sysfs sysfs(filesystem.uuid);
  Conditions conditions{.mount = filesystem.path(),
                        .read_only = !filesystem.writable(),
                        .old_kernel = kernel_older_than(5, 11),
                        .quotas = exists(sysfs.path("qgroups")) && !has_simple_quotas(filesystem.uuid),
                        .exclusive_operation = sysfs.exclusive_operation()};
  for (const Member& member : members) {
    if (member.missing) conditions.degradation.missing.push_back(member.id);
    conditions.seeded |= filesystem.writable() && !member.missing && !member.writable;
  }
  return conditions;
}

void judge_error_counts(Survey& survey) {
  auto& remembered = survey.memory.errors;
  for (const Member& member : survey.members) {
    if (member.uuid.empty() && survey.unopened) continue;
    const auto last = remembered.extract(member.uuid);
    const auto sighting =
        sight_errors(member.errors.all, last ? std::optional(last.mapped()) : std::nullopt, std::floor(wall_time()));
    if (!sighting) continue;
    remembered[member.uuid] = *sighting;
    if (member.missing || wall_time() >= sighting->old_from()) continue;
    survey.conditions.degradation.failing.push_back(member.id);
    survey.errors_old_from = std::max(survey.errors_old_from.value_or(0), sighting->old_from());
  }
}

bool distrust_holds(std::optional<HintDistrust>& distrust) {
  if (!distrust || distrust->kernel_build != kernel_build()) return false;
  distrust->since = distrust->since.value_or(std::floor(wall_time()));
  const Seconds age = wall_time() - *distrust->since;
  return age >= 0 && age <= tunables::kDistrustOfHints;
}

std::optional<Btrfs> open_if_allowed(const Filesystem& filesystem) {
  try {
    return Btrfs(filesystem);
  } catch (const Error&) {
    if (geteuid() == 0) throw;
    return std::nullopt;
  }
}

std::vector<Advice> advice_for(const Survey& survey, const Layout& layout) {
  if (survey.conditions.mixed_block_groups || survey.pool.config.placement == Placement::off) return {};
  auto advice = advise(layout, survey.trusts_hints, survey.conditions.mount, survey.read_policies.modes.size() > 1);
  std::ranges::move(advise_on_claims(layout, survey.claims, survey.files), std::back_inserter(advice));
  return advice;
}

void add_claims(Survey& survey, Layout& layout, const Btrfs& btrfs, const SurveyOptions& options) {
  const PoolConfig& config = survey.pool.config;
  if (config.data && config.data->small && !survey.conditions.mixed_block_groups) {
    SmallDataCensus fresh;
    (options.census != nullptr ? *options.census : fresh).take(btrfs, layout);
    survey.awaits_extents = std::ranges::count(layout.chunks, 0U, &Chunk::used) > 0;
  }
  const Plugs plugs(btrfs, Plugs::Access::read);
  layout.file_chunks = plugs.file_chunks(layout);
  const auto settle = [&] {
    survey.claims = settle_claims(layout, config.data, config.metadata_room, survey.memory.making_room, survey.files);
  };
  if (options.files != nullptr) {
    // What a file's move costs or frees depends on the labels of its chunks.
    if (!layout.file_chunks.empty() || (config.data && config.data->small && !config.data->fast.empty())) settle();
    survey.files = options.files->find(survey, layout, btrfs);
  }
  survey.files.has_empty_home = plugs.home_is_empty();
  settle();
  if (options.files != nullptr && options.files->refine(survey, layout, btrfs, survey.files)) settle();
  survey.memory.making_room = survey.claims.making_room;
}

void add_layout(Survey& survey, const Btrfs& btrfs, const SurveyOptions& options) try {
  const Filesystem& filesystem = survey.pool.filesystem;
  Layout read = read_layout(btrfs, survey.members, survey.conditions);
  add_disks(read, options.added);
  add_claims(survey, read, btrfs, options);
  look_up_strays(btrfs, read);
  const Layout& layout = survey.layout.emplace(std::move(read));
  survey.no_reserve = obstacle_to_reserve(btrfs, filesystem.path());
  DiskFree shown{btrfs.free_space(), btrfs.size()};
  for (const Member& member : survey.members) shown.device_sizes += member.size;
  // A pool that only the plugs have taken past a limit still has its snapshots to lose.
  for (const FileChunk& chunk : layout.file_chunks) shown.free += chunk.releasable;
  std::vector<PruningLimits> limits;
  for (const SnapperConfig& config : snapper_configs(filesystem)) limits.push_back(config.limits);
  survey.floor = floor_for(layout, survey.pool.config.mover.min_free, limits, shown);
  if (filesystem.writable()) survey.conditions.top_level = why_not_writable(open_top_level(btrfs).get());
  survey.advice = advice_for(survey, layout);
} catch (const Error&) {
  // The trees of a filesystem that went read-only may be damaged, and all else about it is still worth showing.
  if (survey.pool.filesystem.writable()) throw;
}

struct Recollection {
  PoolMemory memory;
  std::optional<Seconds> paused_until;
  std::string error;
};

Recollection recollect(const std::string& uuid, const Store& store) try {
  const PoolMemory memory = store.memory(uuid);
  return {memory, pause_of(memory, store.memory(kEveryFilesystem))};
} catch (const Error& error) {
  return {.error = geteuid() == 0 ? error.what() : ""};
}

}  // namespace

Survey survey_devices_only(const Pool& pool) {
  const auto btrfs = pool.managed ? std::optional(Btrfs(pool.filesystem)) : std::nullopt;
  Survey survey{assign_roles(read_members(pool.filesystem.uuid, btrfs ? &*btrfs : nullptr), pool.config, {}), pool};
  survey.devices_only = true;
  return survey;
}

Survey take_survey(const Pool& pool, const Store& store, const SurveyOptions& options) {
  const Filesystem& filesystem = pool.filesystem;
  // First, so that a change during the survey makes it look stale rather than fresh.
  std::string fingerprint = fingerprint_of(filesystem, options.opens);
  // Before the filesystem is opened: a wait for the database must not keep it from being unmounted.
  const Recollection stored = recollect(filesystem.uuid, store);
  const auto btrfs = options.opens ? open_if_allowed(filesystem) : std::nullopt;
  auto members = read_members(filesystem.uuid, btrfs ? &*btrfs : nullptr);
  const auto stalled = MemberWatch(filesystem.uuid, members).wait_for_stalled();
  const bool reads_trees = btrfs && geteuid() == 0 && (stalled.empty() || options.on_stall == OnStall::read_trees);
  if (reads_trees) add_stored_hints(members, *btrfs);
  see_through(reads_trees && filesystem.writable() ? read_lowered_hints(*btrfs, stored.memory)
                                                   : lowered_hints_in(stored.memory.lowered_hints),
              members);
  PoolConfig config = pool.config;
  // Only the database tells whether a devid still means the disk that the config was written for.
  if (!stored.error.empty())
    std::erase_if(config.devices, [](const ListedDevice& listed) { return parse_number(listed.key); });

  PoolMemory memory = stored.memory;
  if (options.drained) memory.drains.insert(*options.drained);
  Survey survey{assign_roles(members, config, memory), pool, stored.memory, std::move(fingerprint)};
  survey.warnings.insert(survey.warnings.end(), pool.warnings.begin(), pool.warnings.end());
  if (!stored.error.empty()) survey.warnings.push_back(stored.error);
  const Sysfs sysfs(filesystem.uuid);
  survey.read_policies = sysfs.read_policies();
  survey.kernel = features_of(kernel_release(), has_hints(sysfs), survey.read_policies);
  survey.trusts_hints = survey.has_hints() && !distrust_holds(survey.memory.hint_distrust);
  survey.floor.free = config.mover.min_free;
  survey.paused_until = stored.paused_until;
  survey.conditions = read_conditions(filesystem, survey.members);
  survey.conditions.quotas &= !config.mover.allow_quotas;
  survey.conditions.degradation.stalled = stalled;
  survey.conditions.database_error = stored.error;
  if (stored.paused_until) survey.conditions.pause = pause_text(*stored.paused_until);
  survey.unopened = !options.opens;
  if (btrfs || survey.unopened) judge_error_counts(survey);
  if (!btrfs) return survey;
  btrfs->read_features(survey.conditions);
  survey.free_space = btrfs->free_space();
  if (reads_trees) add_layout(survey, *btrfs, options);
  return survey;
}

std::string fingerprint_of(const Filesystem& filesystem, bool opens) {
  const Sysfs sysfs(filesystem.uuid);
  std::string text = fmt::format("{} {} {} {} {}", filesystem.instance, filesystem.writable(), lacks_a_member(sysfs),
                                 sysfs.exclusive_operation(), sysfs.used(Kind::data) / GiB);
  const auto btrfs = opens ? open_if_allowed(filesystem) : std::nullopt;
  if (!opens)
    text += fmt::format(" {} {}", sysfs.allocated(Kind::data), sysfs.allocated(Kind::metadata)) +
            join(list_directory(sysfs.path("devices")));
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
    const Blocker unseen =
        survey.unopened
            ? Blocker{BlockerCode::not_root, "the daemon does not open a filesystem that the config does not list",
                      "Run " + command_on("tierd plan", survey.conditions.mount) + " as root to see where metadata is."}
            : Blocker{BlockerCode::not_root, "only root can read the chunk map",
                      "Run tierd as root to see where metadata is."};
    const Blocker blocker = (geteuid() == 0 || survey.conditions.degradation.any()) && !blockers.empty() &&
                                    !(survey.unopened && blockers.front().only_for_moves)
                                ? blockers.front()
                                : unseen;
    return {
        .state = PlacementState::blocked, .reason = blocker.reason, .remedy = blocker.remedy, .blockers = {blocker}};
  }
  options.floor = survey.floor;
  options.files = survey.files;
  options.claims = survey.claims;
  options.no_reserve = survey.no_reserve;
  options.min_free_is_snappers = survey.floor.free > config.mover.min_free;
  options.levers = config.placement == Placement::automatic;
  options.trust_hints = survey.trusts_hints;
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
