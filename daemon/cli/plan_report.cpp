#include "cli/plan_report.hpp"

#include "pool/status_builder.hpp"
#include "report/status_json.hpp"

namespace tierd {
namespace {

Json step_report(const Step& step) {
  const StepCommon& part = common(step);
  const StepTraits own = traits(step);
  const Chunk* chunk = own.chunk;
  return {{"action", own.action},
          {"code", name(part.motive)},
          {"reason", explain(part.motive)},
          {"kind", name(chunk != nullptr ? chunk->kind : Kind::data)},
          {"chunk", chunk != nullptr ? Json(chunk->start) : Json()},
          {"length_bytes", own.length},
          {"used_bytes", own.to_copy},
          {"from", chunk != nullptr ? chunk->devids() : std::vector<DevId>{}},
          {"to", own.destination},
          {"fences", fences_json(part.fences)},
          {"lowest_free_bytes", part.lowest_free},
          {"estimated_seconds", part.estimate}};
}

}  // namespace

Json plan_report(const Survey& survey, const Plan& plan) {
  Json report = pool_json(status_of(survey, plan));
  report["hints"] = Json::array();
  for (const HintChange& change : plan.hints)
    report["hints"].push_back({{"devid", change.devid}, {"from", name(change.from)}, {"to", name(change.to)}});
  report["steps"] = Json::array();
  for (const Step& step : plan.steps) report["steps"].push_back(step_report(step));
  const Dip dip = dip_of(plan, survey.free_space);
  report["summary"] = {
      {"chunks_left", plan.strays_left},
      {"why_left", or_null(plan.leftover_reason)},
      {"bytes_to_copy", plan.to_copy},
      {"estimated_seconds", plan.estimate},
      {"lowest_free_bytes", dip.lowest},
      {"low_free_seconds", dip.duration},
      {"min_free_bytes", survey.floor.free},
      {"slowed_bytes", plan.slowed},
      {"compaction_bytes", survey.claims.room.compaction},
      {"landing_share", survey.claims.room.configured ? Json(survey.claims.room.share_that_lands()) : Json()}};
  return report;
}

Json purchase_report(const Purchase& purchase) {
  Json predictions = Json::array();
  for (const auto& [size, share] : purchase.predictions)
    predictions.push_back({{"ssd_size_bytes", size}, {"read_share", share}});
  return {{"ssds_needed", purchase.ssds_needed},
          {"ssds", purchase.ssds},
          {"metadata_bytes", purchase.metadata},
          {"least_size_bytes", purchase.least_size},
          {"advised_size_bytes", purchase.advised_size},
          {"slow_metadata_read_share", purchase.slow_read_share},
          {"small_data_bytes", purchase.small_data},
          {"compressed_bulk_bytes", purchase.bulk ? Json(*purchase.bulk) : Json()},
          {"predictions", predictions},
          {"ssds_needed_with_small", purchase.ssds_needed_with_small},
          {"advised_size_with_small_bytes", purchase.advised_size_with_small},
          {"idle_bytes", purchase.idle},
          {"idle_with_small_bytes", purchase.idle_with_small}};
}

}  // namespace tierd
