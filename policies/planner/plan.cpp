#include "policies/planner/plan.hpp"

#include <algorithm>

#include "policies/claims/goal.hpp"
#include "policies/levers/estimates.hpp"
#include "policies/model/commands.hpp"
#include "policies/planner/room_steps.hpp"
#include "policies/planner/verdicts.hpp"

namespace tierd {
namespace {

std::string what_is_misplaced(const Plan& plan, const WriteRoom& room, bool room_has_work) {
  std::vector<std::string> parts;
  if (plan.misplaced_metadata > 0) parts.push_back(size_text(plan.misplaced_metadata) + " of metadata");
  if (plan.misplaced_data > plan.small_to_move)
    parts.push_back(size_text(plan.misplaced_data - plan.small_to_move) + " of data");
  if (plan.small_to_move > 0) parts.push_back(size_text(plan.small_to_move) + " of small data");
  if (!parts.empty()) parts = {join(parts, " and ") + " in " + counted(plan.strays, "chunk") + " on the wrong devices"};
  if (plan.files_to_move > 0) parts.push_back(size_text(plan.files_to_move) + " of files to move");
  if (room_has_work && room.to_open.total() > 0) parts.emplace_back("room to make on the SSDs for new data");
  if (room_has_work && !room.to_compact.empty())
    parts.push_back(counted(room.to_compact.size(), "chunk") + " on the HDDs to compact");
  return parts.empty() ? "space that tierd kept for files is to be freed" : join(parts, ", and ");
}

std::string where_metadata_is(const Layout& layout) {
  const bool has_fast =
      std::ranges::any_of(layout.devices, [](const Device& d) { return cost(d.role, kMetadataOnSsds) == kWanted; });
  if (!has_fast && std::ranges::all_of(layout.devices, &Device::is_ssd))
    return "every device is an SSD, so tierd has nothing to speed up";
  if (!has_fast) return "no SSD is there to take the metadata, so nothing needs to move";
  const FastCopies copies = fast_copies(layout);
  if (copies.fewest == copies.of) return "all metadata is on the devices meant for it";
  return "metadata has as many fast copies as this layout allows, " + std::to_string(copies.fewest) + " of " +
         std::to_string(copies.of);
}

std::string why_converged(const Layout& layout, const Claims& claims, const FileWork& files) {
  std::vector<std::string> also;
  if (claims[Claim::fast].configured && !files.unseen) {
    also.push_back(std::string("the chosen files") + (files.skipped > 0 ? " that tierd may move" : "") +
                   (files.settling ? ", but for the latest writes" : ""));
  }
  if (claims.small && claims.small_limit == ClaimLimit::none) also.insert(also.begin(), "the small data");
  return where_metadata_is(layout) + (also.empty() ? "" : "; the SSDs also hold " + join(also, " and "));
}

std::optional<Blocker> dup_blocker(const Layout& layout, const std::string& mount) {
  if (dup_needs_consent(layout, Kind::metadata)) {
    return Blocker{BlockerCode::dup, "metadata is dup, so both copies would share one SSD",
                   "Convert it with " + convert_command(Kind::metadata, Profile::raid1, mount) +
                       ". If you give the SSD the role prefer-metadata in the config instead, both copies go there, "
                       "and losing that SSD is then losing the whole pool."};
  }
  if (!dup_needs_consent(layout, Kind::system)) return std::nullopt;
  const Profile metadata = layout.profile(Kind::metadata);
  const Profile mirrored = redundancy(metadata) > redundancy(Profile::dup) ? metadata : Profile::raid1;
  return Blocker{BlockerCode::dup, "the system chunk is dup, so both copies would share one SSD",
                 "Run " + convert_command(Kind::system, mirrored, mount) + "."};
}

// `promote` and `demote` move only the chunks that stand in their way.
std::vector<const Chunk*> strays_to_move(const Layout& layout, const PlanOptions& options) {
  auto found = strays(layout);
  if (!options.files.by_command) return found;
  const FileClaim& claim = options.claims[Claim::fast];
  const bool needs_room = claim.relocating > 0 || std::ranges::any_of(kCopyClasses, [&](SizeClass c) {
                            return claim.granted[c] > claim.room[c];
                          });
  std::erase_if(found, [&](const Chunk* chunk) {
    return chunk->target == Tier::hdd ? !needs_room && !chunk->worth.is_demoted : chunk->owner != Claim::fast;
  });
  return found;
}

void add_steps(Plan& plan, Stepper& stepper, FileSteps& files, RoomSteps& rooms, const PlanOptions& options) {
  while (plan.steps.size() < options.max_steps) {
    auto step = files.next_urgent();
    if (!step) step = rooms.next_urgent();
    if (!step && plan.strays_left > 0) step = stepper.next();
    if (!step) step = files.next();
    if (!step) step = rooms.next();
    if (!step) return;
    plan.strays_left = stepper.strays_left();
    if (traits(*step).is_preparation) plan.estimate += common(*step).estimate;
    plan.steps.push_back(std::move(*step));
  }
}

void conclude(Plan& plan, const Verdict& verdict) {
  plan.state = verdict.state;
  plan.reason = verdict.reason;
  plan.remedy = verdict.remedy;
  plan.is_full = verdict.is_full;
}

}  // namespace

Plan make_plan(const Layout& layout, const Conditions& conditions, const PlanOptions& options) {
  Plan plan;
  const auto misplaced = conditions.mixed_block_groups ? std::vector<const Chunk*>{} : strays_to_move(layout, options);
  plan.strays = plan.strays_left = misplaced.size();
  for (const Chunk* chunk : misplaced) {
    (chunk->kind == Kind::data ? plan.misplaced_data : plan.misplaced_metadata) += chunk->length;
    if (chunk->owner == Claim::small) plan.small_to_move += chunk->length;
    plan.to_copy += chunk->used;
    plan.estimate += time_to_move(layout, *chunk);
  }
  plan.slowed = bytes_slowed(layout, misplaced);
  Stepper stepper(layout, misplaced, options);
  plan.free_now = stepper.pool().visible_free();
  FileSteps files(layout, options, stepper);
  plan.files_to_move = files.bytes();
  plan.to_copy += files.bytes();
  plan.estimate += files.estimate();
  RoomSteps rooms(layout, options, stepper);
  const WriteRoom& room = options.claims.room;
  for (const Bytes start : rooms.has_work() ? room.to_compact : std::vector<Bytes>{}) {
    plan.to_copy += layout.chunk_at(start)->used;
    plan.estimate += time_to_move(layout, *layout.chunk_at(start));
  }
  bool has_work = !misplaced.empty() || files.has_work() || options.files.unseen;
  if (!has_work && rooms.has_work()) {
    Stepper trial(layout, misplaced, options);
    has_work = RoomSteps(layout, options, trial).next().has_value();
  }

  plan.blockers = find_blockers(conditions, layout);
  if (!has_work) std::erase_if(plan.blockers, [](const Blocker& blocker) { return blocker.only_for_moves; });
  if (const auto kind = kind_without_a_home(layout); kind && plan.blockers.empty()) {
    conclude(plan, {PlacementState::impossible,
                    "the roles leave " + name(*kind) + " fewer devices than " + name(layout.profile(*kind)) + " needs",
                    "Give more devices a role that admits " + name(*kind) + ", or add one."});
    return plan;
  }
  const bool may_hint =
      std::ranges::all_of(plan.blockers, [](const Blocker& blocker) { return blocker.code == BlockerCode::quotas; });
  if (may_hint && conditions.exclusive_operation.empty() && conditions.pause.empty()) plan.hints = hint_changes(layout);
  if (auto dup = has_work || options.files.by_command ? std::nullopt : dup_blocker(layout, conditions.mount))
    plan.blockers.push_back(std::move(*dup));
  if (!plan.blockers.empty()) {
    conclude(plan, {PlacementState::blocked, plan.blockers.front().reason, plan.blockers.front().remedy});
    return plan;
  }

  if (has_work) {
    conclude(plan, {PlacementState::pending, what_is_misplaced(plan, room, rooms.has_work()), ""});
    add_steps(plan, stepper, files, rooms, options);
  } else if (!plan.hints.empty()) {
    conclude(plan, {PlacementState::pending, counted(plan.hints.size(), "hint") + " to set", ""});
  } else {
    plan.reason = why_converged(layout, options.claims, options.files);
    if (std::ranges::none_of(layout.devices, &Device::is_ssd) &&
        devices_up_to(layout, kMetadataOnSsds, kWanted).empty()) {
      plan.remedy = "To see what SSDs would do for this pool, run " +
                    command_on("tierd plan --add ssd:500G,ssd:500G", conditions.mount) + ".";
    }
  }
  if (plan.steps.size() >= options.max_steps || (!has_work && !plan.hints.empty())) return plan;

  auto verdict = plan.strays_left > 0 ? why_left(stepper, misplaced, options, conditions.mount)
                                      : why_files_wait(stepper, files, options, conditions.mount);
  if (!verdict) verdict = why_files_stay(layout, options.claims, options.files);
  if (!verdict) return plan;
  plan.leftover_reason = verdict->reason;
  plan.shortfall = verdict->shortfall;
  if (plan.steps.empty()) conclude(plan, *verdict);
  return plan;
}

Dip dip_of(const Plan& plan, std::optional<Bytes> shown_free) {
  Dip dip{shown_free.value_or(plan.free_now)};
  for (const Step& step : plan.steps) {
    if (!lowers_free_space(step)) continue;
    dip.lowest = std::min(dip.lowest, common(step).lowest_free);
    if (real(common(step).lowest_free) < 0.9 * real(plan.free_now)) dip.duration += traits(step).time_fenced;
  }
  return dip;
}

}  // namespace tierd
