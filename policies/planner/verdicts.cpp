#include "policies/planner/verdicts.hpp"

#include "policies/claims/goal.hpp"
#include "policies/model/commands.hpp"
#include "policies/model/room.hpp"

namespace tierd {
namespace {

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
    const Cost level = cost(device->role, first.affinity());
    const Bytes kept = kind == Kind::data ? device->metadata_reserved : 0;
    if (level <= cost(ideal.front()->role, first.affinity()))
      unallocated.push_back(minus_or_zero(pool.allocator.unallocated(device->id), kept));
  }
  if (shape.mirrored() && unallocated.size() < shape.copies) shape = geometry(Profile::single);
  Bytes needed = kind == Kind::data ? pool.allocator.stripe_size(kind) : pool.metadata_free_needed() / 2;
  for (const Chunk* chunk : stepper.waiting(queue)) needed += chunk->payload();
  return minus_or_zero(
      needed, true_room(shape, unallocated) + (queue == Queue::data_to_hdds ? stepper.free_in_placed_chunks(kind) : 0));
}

std::optional<Verdict> why_no_lever(Obstacle obstacle, const std::string& what, const PlanOptions& options) {
  if (obstacle == Obstacle::needs_lever) {
    return Verdict{
        PlacementState::blocked,
        "the " + what + " would land where it is now, and `placement: hints-only` forbids shrinking a device",
        "Boot a kernel that honours allocator hints, or set `placement: auto`."};
  }
  if (obstacle == Obstacle::no_reserve && options.no_reserve) {
    return Verdict{PlacementState::blocked,
                   "the " + what + " can be moved only while tierd occupies free space with empty data chunks, but " +
                       options.no_reserve->reason,
                   options.no_reserve->remedy};
  }
  if (obstacle == Obstacle::size_floor) {
    return Verdict{
        PlacementState::blocked,
        "moving the " + what + " would shrink the filesystem until its snapshots exceed snapper's SPACE_LIMIT",
        "Delete snapshots, or raise SPACE_LIMIT in snapper's config and reload tierd."};
  }
  if (obstacle == Obstacle::free_space_floor && options.min_free_is_snappers) {
    return Verdict{PlacementState::blocked,
                   "moving the " + what + " would take free space below " + size_text(options.floor.free) +
                       ", where snapper begins to delete snapshots",
                   "Free some space, or lower FREE_LIMIT in snapper's config and reload tierd."};
  }
  if (obstacle == Obstacle::free_space_floor) {
    return Verdict{PlacementState::blocked,
                   "moving the " + what + " would take free space below " + size_text(options.floor.free),
                   "Free some space, or lower `mover.min_free`."};
  }
  return std::nullopt;
}

Verdict cramped_metadata(const Stepper& stepper, const std::string& mount) {
  return {PlacementState::blocked,
          "a move would leave metadata less than " + size_text(stepper.pool().metadata_free_needed()) + " to grow in",
          "Free some space and run " + command_on("btrfs balance start -dusage=20", mount) + ", or add a device."};
}

Verdict attracted_by_holes(const std::string& what) {
  return {PlacementState::blocked,
          "the wrong devices have free space between their chunks that would attract the " + what,
          "It does no harm there, and tierd tries again when the layout changes. A kernel with allocator hints can "
          "move it now."};
}

Verdict why_stopped(const Stepper& stepper, Queue queue, const PlanOptions& options, const std::string& mount) {
  const Kind kind = stepper.waiting(queue).front()->kind;
  const bool is_small = stepper.waiting(queue).front()->owner == Claim::small;
  const std::string what = kind != Kind::data ? "metadata" : is_small ? "small data" : "data";
  const Obstacle obstacle = stepper.obstacle(queue);
  const Bytes lacking = shortfall(stepper, queue);
  if (obstacle != Obstacle::needs_lever && (lacking > 0 || obstacle == Obstacle::no_room)) {
    const Bytes gap = round_up(std::max(lacking, stepper.pool().allocator.stripe_size(kind)), GiB);
    return {
        PlacementState::impossible,
        "the devices meant for " + what + " are " + std::to_string(gap / GiB) + " GiB short of room for the rest of it",
        queue == Queue::data_to_hdds ? "Delete data, or add a data device."
                                     : "Add an SSD, or replace one with a larger one.",
        gap};
  }
  if (auto verdict = why_no_lever(obstacle, what, options)) return *verdict;
  const Geometry& shape = stepper.pool().allocator.shape(kind);
  const bool cramped = stepper.pool().metadata_free() < stepper.pool().metadata_free_needed();
  if (kind != Kind::data && shape.striped && !cramped) {
    const Profile as_safe = shape.parity == 2 ? Profile::raid1c3 : Profile::raid1;
    return {PlacementState::impossible,
            name(stepper.pool().layout->profile(kind)) +
                " metadata spreads over every device that has any room, and the free space between the chunks of the "
                "wrong ones cannot be closed safely",
            "Convert it with " + convert_command(Kind::metadata, as_safe, mount) +
                ", or boot a kernel with allocator hints."};
  }
  const Layout& layout = *stepper.pool().layout;
  const size_t metadata_devices = layout.geometry_of(Kind::metadata).min_devices;
  if (obstacle == Obstacle::metadata_free && queue == Queue::data_to_hdds && shape.striped &&
      devices_up_to(layout, kDataOnHdds, kWanted).size() < metadata_devices) {
    return {
        PlacementState::impossible,
        name(layout.profile(Kind::data)) + " data takes every device that has room, and " +
            name(layout.profile(Kind::metadata)) + " metadata must keep room on " + counted(metadata_devices, "device"),
        "Add a data device, or boot a kernel with allocator hints. The data does no harm while the SSDs have room."};
  }
  if (obstacle == Obstacle::metadata_free && (cramped || queue != Queue::data_to_ssds))
    return cramped_metadata(stepper, mount);
  return attracted_by_holes(what);
}

Verdict as_full(Verdict verdict) {
  verdict.is_full = true;
  return verdict;
}

}  // namespace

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
          "Turn off any swapfile on this filesystem, and check `tierd history` and `dmesg` for another cause."};
}

std::optional<Verdict> why_files_wait(const Stepper& stepper, const FileSteps& files, const PlanOptions& options,
                                      const std::string& mount) {
  if (const auto& found = options.files.obstacle; found && files.bytes() > 0)
    return Verdict{PlacementState::blocked, "no file can move, since " + found->reason, found->remedy};
  const auto obstacle = files.obstacle();
  if (files.bytes() == 0 || !obstacle) return std::nullopt;
  if (obstacle == Obstacle::free_space_floor) {
    return Verdict{
        PlacementState::blocked, "copying the files would take free space below " + size_text(options.floor.free),
        options.min_free_is_snappers ? "Free some space, or lower FREE_LIMIT in snapper's config and reload tierd."
                                     : "Free some space, or lower `mover.min_free`."};
  }
  if (obstacle == Obstacle::no_room && files.demotion_waits())
    return Verdict{PlacementState::impossible,
                   "the HDDs cannot take another data chunk for the files that are to leave the SSDs",
                   "Free some space, or add an HDD."};
  if (obstacle == Obstacle::no_room)
    return Verdict{PlacementState::impossible, "the SSDs have no room for another data chunk",
                   "Add an SSD, or lower `metadata_room`."};
  if (obstacle == Obstacle::metadata_free) return cramped_metadata(stepper, mount);
  return why_no_lever(*obstacle, "file data", options).value_or(attracted_by_holes("file data"));
}

std::optional<Verdict> why_files_stay(const Layout& layout, const Claims& claims, const FileWork& files) {
  const auto stay = [&](PlacementState state, const std::string& why, const std::string& remedy) {
    return Verdict{state, size_text(claims[Claim::fast].left) + " of the chosen files stays on the HDDs, since " + why,
                   remedy};
  };
  switch (claims[Claim::fast].left > 0 ? claims[Claim::fast].limit : ClaimLimit::none) {
    case ClaimLimit::too_few_ssds:
      return stay(PlacementState::impossible, ssds_needed_for_data(layout), "Add an SSD, or change a role.");
    case ClaimLimit::dup:
      return stay(
          PlacementState::impossible, "data is dup and both copies would share one SSD",
          "If you accept that losing the SSD loses those files, give it the role prefer-metadata in the config.");
    case ClaimLimit::budget:
      return as_full(
          stay(PlacementState::impossible, "the budget of " + size_text(claims.budget.value_or(0)) + " is used up",
               "Raise `data.budget` by " + size_text(claims[Claim::fast].left) + ", or choose fewer files."));
    case ClaimLimit::ssd_space:
      return as_full(
          stay(PlacementState::impossible, "the SSDs have no more to spare", "Add an SSD, or choose fewer files."));
    case ClaimLimit::daily_writes:
      return stay(PlacementState::blocked, "today's `data.daily_writes` are spent",
                  "The daemon goes on within a day. To go on now, raise that limit.");
    default:
      break;
  }
  if (files.refused_files > 0) {
    return Verdict{PlacementState::blocked,
                   size_text(files.refused) + " of the chosen files stays where it is: " + files.refusal.reason,
                   files.refusal.remedy};
  }
  if (files.missing_paths > 0) {
    return Verdict{PlacementState::blocked,
                   "`data.fast` lists " + counted(files.missing_paths, "path") + " that tierd cannot use",
                   "See the warning, and correct the config."};
  }
  if (files.deferred == 0) return std::nullopt;
  return Verdict{PlacementState::pending, counted(files.deferred, "chosen file") + " to try again later", ""};
}

std::string ssds_needed_for_data(const Layout& layout) {
  return name(layout.profile(Kind::data)) + " data needs " +
         counted(layout.geometry_of(Kind::data).min_devices, "SSD") +
         " with the role prefer-metadata, each on a disk of its own";
}

}  // namespace tierd
