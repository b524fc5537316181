#include "placement/gain_recorder.hpp"

namespace tierd {
namespace {

// On a pool that is mostly in place already, a measurement would be no "before".
bool is_first_migration(const Survey& survey, const Plan& plan) {
  Bytes metadata = 0;
  for (const Chunk& chunk : survey.layout->chunks) metadata += chunk.kind != Kind::data ? chunk.length : 0;
  const bool has_ssds = !devices_up_to(*survey.layout, kMetadataOnSsds, kWanted).empty();
  return has_ssds &&
         (plan.misplaced_metadata > metadata / 2 || (plan.small_to_move > 0 && survey.claims.small_on_ssds == 0));
}

std::string goal_of(const Survey& survey) {
  const Claims& claims = survey.claims;
  return devids_text(devices_up_to(*survey.layout, kMetadataOnSsds, kWanted)) + (claims.small ? " small" : "") +
         (claims[Claim::fast].configured ? " fast" : "");
}

void save(const MemoryWriter& store, Survey& survey) {
  store.save(survey.uuid(), survey.stored, survey.memory);
  survey.stored = survey.memory;
}

}  // namespace

void measure_before_migration(PoolReader& reader, const MemoryWriter& store, Survey& survey, const Plan& plan) try {
  if (survey.memory.gain.before || !is_first_migration(survey, plan)) return;
  survey.memory.gain = {reader.measure(survey)};
  save(store, survey);
} catch (const Error&) {
  // The step that follows meets the same fault, and reports it.
}

std::optional<Event> measure_after_migration(PoolReader& reader, const MemoryWriter& store, Survey& survey,
                                             const Plan& plan) try {
  PoolMemory& memory = survey.memory;
  const bool has_ended =
      plan.state == PlacementState::converged || (plan.steps.empty() && !plan.leftover_reason.empty());
  if (!memory.gain.before || !survey.layout || !has_ended || memory.gain_measured_for == goal_of(survey))
    return std::nullopt;
  memory.gain.now = reader.measure(survey);
  memory.gain_measured_for = goal_of(survey);
  save(store, survey);
  const auto before = memory.gain.before->metadata_ms;
  const auto now = memory.gain.now->metadata_ms;
  const Gain gain = judge_gain(memory.gain, *survey.layout);
  if (!before || !now || gain.moved.empty()) return std::nullopt;
  return Event{.kind = "measure",
               .reason = "gain",
               .message = gain.text(),
               .numbers = {{"metadata_before_ms", *before}, {"metadata_now_ms", *now}}};
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace tierd
