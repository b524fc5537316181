#include "policies/planner/plan.hpp"

#include <algorithm>

#include "policies/model/commands.hpp"
#include "policies/model/room.hpp"
#include "policies/planner/estimates.hpp"
#include "policies/planner/goal.hpp"
#include "policies/planner/stepper.hpp"

namespace tierd {
namespace {

struct Verdict {
  PlacementState state;
  std::string reason;
  std::string remedy;
  Bytes shortfall = 0;
};

// What the devices that are meant for a queue lack, to take the rest and keep room to work in.
Bytes shortfall(const Stepper& stepper, Queue queue) {
  const SimulatedPool& pool = stepper.pool();
  const Chunk& first = *stepper.waiting(queue).front();
  const Kind kind = first.kind;
  Geometry shape = pool.allocator.shape(kind);
  const auto candidates = destinations(*pool.layout, first);
  const auto ideal = pick(*pool.layout, first, shape, candidates);
  std::vector<Bytes> unallocated;
  for (const Device* device : candidates) {
    const Cost level = cost(device->role, first.label);
    const Bytes kept = kind == Kind::data ? device->metadata_room : 0;
    if (level <= cost(ideal.front()->role, first.label))
      unallocated.push_back(minus_or_zero(pool.allocator.unallocated(device->id), kept));
  }
  if (shape.mirrored() && unallocated.size() < shape.copies) shape = geometry(Profile::single);
  Bytes needed = kind == Kind::data ? pool.allocator.stripe_size(kind) : pool.metadata_room_needed() / 2;
  for (const Chunk* chunk : stepper.waiting(queue)) needed += chunk->payload();
  return minus_or_zero(
      needed, true_room(shape, unallocated) + (queue == Queue::bulk_data ? stepper.free_in_placed_chunks(kind) : 0));
}

Verdict why_stopped(const Stepper& stepper, Queue queue, const PlanOptions& options, const std::string& mount) {
  const Kind kind = stepper.waiting(queue).front()->kind;
  const std::string what = kind != Kind::data ? "metadata" : queue == Queue::small_data ? "small data" : "data";
  const Obstacle obstacle = stepper.obstacle(queue);
  const Bytes lacking = shortfall(stepper, queue);
  if (obstacle == Obstacle::needs_lever) {
    return {PlacementState::blocked,
            "the " + what + " would land where it is now, and `placement: hints-only` forbids a fence",
            "Boot a kernel that honours allocator hints, or set `placement: auto`."};
  }
  if (lacking > 0 || obstacle == Obstacle::no_room) {
    const Bytes gap = round_up(std::max(lacking, stepper.pool().allocator.stripe_size(kind)), GiB);
    return {
        PlacementState::impossible,
        "the devices meant for " + what + " are " + std::to_string(gap / GiB) + " GiB short of room for the rest of it",
        queue == Queue::bulk_data ? "Delete data, or add a data device."
                                  : "Add an SSD, or replace one with a larger one.",
        gap};
  }
  if (obstacle == Obstacle::no_reserve && options.no_reserve) {
    return {
        PlacementState::blocked,
        "the " + what + " can be moved only beside a reserve of empty data chunks, but " + options.no_reserve->reason,
        options.no_reserve->remedy};
  }
  if (obstacle == Obstacle::size_floor) {
    return {PlacementState::blocked,
            "a fence for the " + what + " would shrink the filesystem until its snapshots exceed snapper's SPACE_LIMIT",
            "Delete snapshots, or raise SPACE_LIMIT in snapper's config and reload tierd."};
  }
  if (obstacle == Obstacle::free_space_floor && options.min_free_is_snappers) {
    return {PlacementState::blocked,
            "a fence for the " + what + " would take free space below " + size_text(options.floor.free) +
                ", where snapper begins to delete snapshots",
            "Free some space, or lower FREE_LIMIT in snapper's config and reload tierd."};
  }
  if (obstacle == Obstacle::free_space_floor) {
    return {PlacementState::blocked,
            "a fence for the " + what + " would take free space below the floor of " + size_text(options.floor.free),
            "Free some space, or lower `mover.min_free`."};
  }
  const Geometry& shape = stepper.pool().allocator.shape(kind);
  const bool cramped = stepper.pool().metadata_room() < stepper.pool().metadata_room_needed();
  if (kind != Kind::data && shape.striped && !cramped) {
    const Profile as_safe = shape.parity == 2 ? Profile::raid1c3 : Profile::raid1;
    return {PlacementState::impossible,
            name(stepper.pool().layout->profile(kind)) +
                " metadata spreads over every device that has any room, and the holes on the wrong ones cannot be "
                "closed safely",
            "Convert it with " + convert_command(Kind::metadata, as_safe, mount) +
                ", or boot a kernel with allocator hints."};
  }
  const Layout& layout = *stepper.pool().layout;
  const size_t metadata_devices = layout.geometry_of(Kind::metadata).min_devices;
  if (obstacle == Obstacle::metadata_room && queue == Queue::bulk_data && shape.striped &&
      devices_up_to(layout, Label::bulk_data, kWanted).size() < metadata_devices) {
    return {
        PlacementState::impossible,
        name(layout.profile(Kind::data)) + " data takes every device that has room, and " +
            name(layout.profile(Kind::metadata)) + " metadata must keep room on " + counted(metadata_devices, "device"),
        "Add a data device, or boot a kernel with allocator hints. The data does no harm while the SSDs have room."};
  }
  if (obstacle == Obstacle::metadata_room && (cramped || queue != Queue::small_data)) {
    return {PlacementState::blocked,
            "a move would leave metadata less than " + size_text(stepper.pool().metadata_room_needed()) + " to grow in",
            "Free some space and run " + command_on("btrfs balance start -dusage=20", mount) + ", or add a device."};
  }
  return {PlacementState::blocked,
          "the wrong devices have holes that would attract the " + what + ", beyond a fence's reach",
          "It does no harm there, and tierd tries again when the layout changes. A kernel with allocator hints can "
          "move it now."};
}

Verdict why_left(const Stepper& stepper, const std::vector<const Chunk*>& strays, const PlanOptions& options,
                 const std::string& mount) {
  for (const Queue queue : kQueues) {
    if (!stepper.waiting(queue).empty()) return why_stopped(stepper, queue, options, mount);
  }
  std::vector<std::string> stuck;
  for (const Chunk* chunk : strays) {
    if (options.stuck.contains(chunk->start))
      stuck.push_back(name(chunk->kind) + " chunk " + std::to_string(chunk->start));
  }
  return {PlacementState::blocked, join(stuck) + " would not move",
          "Turn off any swapfile on this filesystem, and check `dmesg` for read errors."};
}

std::string what_is_misplaced(const Plan& plan) {
  std::vector<std::string> parts;
  if (plan.misplaced_metadata > 0) parts.push_back(size_text(plan.misplaced_metadata) + " of metadata");
  if (plan.misplaced_data > plan.small_to_move)
    parts.push_back(size_text(plan.misplaced_data - plan.small_to_move) + " of data");
  if (plan.small_to_move > 0) parts.push_back(size_text(plan.small_to_move) + " of small data");
  return join(parts, " and ") + " in " + counted(plan.strays, "chunk") + " on the wrong devices";
}

std::string why_converged(const Layout& layout) {
  const bool has_fast =
      std::ranges::any_of(layout.devices, [](const Device& d) { return cost(d.role, Label::metadata) == kWanted; });
  if (!has_fast) return "no device is meant for metadata alone, so nothing needs to move";
  const FastCopies copies = fast_copies(layout);
  if (copies.fewest == copies.of) return "all metadata is on the devices meant for it";
  return "metadata has as many fast copies as this layout allows, " + std::to_string(copies.fewest) + " of " +
         std::to_string(copies.of);
}

std::optional<Blocker> dup_blocker(const Layout& layout, const std::string& mount) {
  if (dup_needs_consent(layout, Kind::metadata)) {
    return Blocker{BlockerCode::dup, "metadata is dup, so both copies would share one SSD",
                   "Convert it with " + convert_command(Kind::metadata, Profile::raid1, mount) +
                       ", or accept that by giving the SSD the role prefer-metadata in the config."};
  }
  if (!dup_needs_consent(layout, Kind::system)) return std::nullopt;
  const Profile metadata = layout.profile(Kind::metadata);
  const Profile mirrored = redundancy(metadata) > redundancy(Profile::dup) ? metadata : Profile::raid1;
  return Blocker{BlockerCode::dup, "the system chunk is dup, so both copies would share one SSD",
                 "Run " + convert_command(Kind::system, mirrored, mount) + "."};
}

void conclude(Plan& plan, const Verdict& verdict) {
  plan.state = verdict.state;
  plan.reason = verdict.reason;
  plan.remedy = verdict.remedy;
}

}  // namespace

Plan make_plan(const Layout& layout, const Conditions& conditions, const PlanOptions& options) {
  Plan plan;
  const auto misplaced = conditions.mixed_block_groups ? std::vector<const Chunk*>{} : strays(layout);
  plan.strays = plan.strays_left = misplaced.size();
  for (const Chunk* chunk : misplaced) {
    (chunk->kind == Kind::data ? plan.misplaced_data : plan.misplaced_metadata) += chunk->length;
    if (chunk->label == Label::small_data) plan.small_to_move += chunk->length;
    plan.to_copy += chunk->used;
    plan.estimate += time_to_move(layout, *chunk);
  }
  plan.slowed = bytes_slowed(layout, misplaced);
  Stepper stepper(layout, misplaced, options);
  plan.free_now = stepper.pool().visible_free();
  plan.blockers = find_blockers(conditions, layout);
  if (misplaced.empty()) std::erase_if(plan.blockers, [](const Blocker& blocker) { return blocker.only_for_moves; });
  if (const auto kind = kind_without_a_home(layout); kind && plan.blockers.empty()) {
    conclude(plan, {PlacementState::impossible,
                    "the roles leave " + name(*kind) + " fewer devices than " + name(layout.profile(*kind)) + " needs",
                    "Give more devices a role that admits " + name(*kind) + ", or add one."});
    return plan;
  }
  const bool may_hint =
      std::ranges::all_of(plan.blockers, [](const Blocker& blocker) { return blocker.code == BlockerCode::quotas; });
  if (may_hint && conditions.exclusive_operation.empty() && conditions.pause.empty()) plan.hints = hint_changes(layout);
  if (auto dup = misplaced.empty() ? dup_blocker(layout, conditions.mount) : std::nullopt)
    plan.blockers.push_back(std::move(*dup));
  if (!plan.blockers.empty()) {
    conclude(plan, {PlacementState::blocked, plan.blockers.front().reason, plan.blockers.front().remedy});
    return plan;
  }
  if (misplaced.empty()) {
    plan.reason = why_converged(layout);
    if (!plan.hints.empty())
      conclude(plan, {PlacementState::pending, counted(plan.hints.size(), "hint") + " to set", ""});
    return plan;
  }

  conclude(plan, {PlacementState::pending, what_is_misplaced(plan), ""});
  while (plan.steps.size() < options.max_steps && plan.strays_left > 0) {
    auto step = stepper.next();
    if (!step) {
      const Verdict verdict = why_left(stepper, misplaced, options, conditions.mount);
      plan.leftover_reason = verdict.reason;
      plan.shortfall = verdict.shortfall;
      if (plan.steps.empty()) conclude(plan, verdict);
      break;
    }
    plan.strays_left = stepper.strays_left();
    if (std::holds_alternative<BuildReserve>(*step) || common(*step).motive == Motive::compaction)
      plan.estimate += common(*step).estimate;
    plan.steps.push_back(std::move(*step));
  }
  return plan;
}

Dip dip_of(const Plan& plan, std::optional<Bytes> shown_free) {
  Dip dip{shown_free.value_or(plan.free_now)};
  for (const Step& step : plan.steps) {
    if (!lowers_free_space(step)) continue;
    dip.lowest = std::min(dip.lowest, common(step).lowest_free);
    if (real(common(step).lowest_free) < 0.9 * real(plan.free_now)) dip.duration += time_fenced(step);
  }
  return dip;
}

}  // namespace tierd
