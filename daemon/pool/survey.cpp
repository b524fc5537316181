#include "pool/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "btrfs/handles.hpp"
#include "btrfs/member_watch.hpp"
#include "btrfs/patched.hpp"
#include "btrfs/quotas.hpp"
#include "btrfs/sysfs.hpp"
#include "host/snapper.hpp"
#include "levers/bias.hpp"
#include "levers/plugs.hpp"
#include "levers/reserve_obstacles.hpp"
#include "policies/model/commands.hpp"
#include "pool/layout_reader.hpp"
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

void judge_error_counts(PoolFacts& facts) {
  auto& remembered = facts.memory.errors;
  for (const Member& member : facts.members) {
    if (member.uuid.empty() && facts.unopened) continue;
    const auto last = remembered.extract(member.uuid);
    const auto sighting =
        sight_errors(member.errors.all, last ? std::optional(last.mapped()) : std::nullopt, std::floor(wall_time()));
    if (!sighting) continue;
    remembered[member.uuid] = *sighting;
    if (member.missing || wall_time() >= sighting->old_from()) continue;
    facts.conditions.degradation.failing.push_back(member.id);
    facts.errors_old_from = std::max(facts.errors_old_from.value_or(0), sighting->old_from());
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

void add_layout(PoolFacts& facts, const Btrfs& btrfs, const ReadOptions& options) try {
  const Filesystem& filesystem = facts.pool.filesystem;
  Layout read = read_layout(btrfs, facts.members, facts.conditions, options.before_step, options.moved);
  add_disks(read, options.added);
  const Plugs plugs(btrfs, Plugs::Access::read);
  read.file_chunks = plugs.file_chunks(read);
  facts.has_empty_home = plugs.home_is_empty();
  const Layout& layout = facts.layout.emplace(std::move(read));
  facts.no_reserve = obstacle_to_reserve(btrfs, filesystem.path());
  DiskFree shown{btrfs.free_space(), btrfs.size()};
  for (const Member& member : facts.members) shown.device_sizes += member.size;
  // A pool that only the plugs have taken past a limit still has its snapshots to lose.
  for (const FileChunk& chunk : layout.file_chunks) shown.free += chunk.releasable;
  std::vector<PruningLimits> limits;
  for (const SnapperConfig& config : snapper_configs(filesystem)) limits.push_back(config.limits);
  facts.floor = floor_for(layout, facts.pool.config.mover.min_free, limits, shown);
  if (filesystem.writable()) facts.conditions.top_level = why_not_writable(open_top_level(btrfs).get());
} catch (const Error&) {
  // The trees of a filesystem that went read-only may be damaged, and all else about it is still worth showing.
  if (facts.pool.filesystem.writable()) throw;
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
  Survey survey{{assign_roles(read_members(pool.filesystem.uuid, btrfs ? &*btrfs : nullptr), pool.config, {}), pool}};
  survey.devices_only = true;
  return survey;
}

PoolFacts read_pool(const Pool& pool, const Store& store, const ReadOptions& options) {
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
  substitute_original_hints(reads_trees && filesystem.writable() ? &*btrfs : nullptr, stored.memory, members);
  PoolConfig config = pool.config;
  // Only the database tells whether a devid still means the disk that the config was written for.
  if (!stored.error.empty())
    std::erase_if(config.devices, [](const ListedDevice& listed) { return parse_number(listed.key); });

  PoolMemory memory = stored.memory;
  if (options.drained) memory.drains.insert(*options.drained);
  PoolFacts facts{assign_roles(members, config, memory), pool, stored.memory, std::move(fingerprint)};
  facts.warnings.insert(facts.warnings.end(), pool.warnings.begin(), pool.warnings.end());
  if (!stored.error.empty()) facts.warnings.push_back(stored.error);
  const Sysfs sysfs(filesystem.uuid);
  facts.read_policies = sysfs.read_policies();
  facts.kernel = features_of(kernel_release(), has_hints(sysfs), facts.read_policies);
  facts.trusts_hints = facts.has_hints() && !distrust_holds(facts.memory.hint_distrust);
  facts.floor.free = config.mover.min_free;
  facts.paused_until = stored.paused_until;
  facts.conditions = read_conditions(filesystem, facts.members);
  facts.conditions.quotas &= !config.mover.allow_quotas;
  facts.conditions.degradation.stalled = stalled;
  facts.conditions.database_error = stored.error;
  if (stored.paused_until) facts.conditions.pause = pause_text(*stored.paused_until);
  facts.unopened = !options.opens;
  if (btrfs || facts.unopened) judge_error_counts(facts);
  if (!btrfs) return facts;
  btrfs->read_features(facts.conditions);
  facts.free_space = btrfs->free_space();
  if (reads_trees) add_layout(facts, *btrfs, options);
  return facts;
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
