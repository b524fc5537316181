#include "cli/plan_report.hpp"

#include "pool/status_builder.hpp"
#include "report/status_json.hpp"

namespace tierd {
namespace {

Json details_of(const MoveChunk& move) {
  return {{"action", "move"},
          {"kind", name(move.chunk.kind)},
          {"chunk", move.chunk.start},
          {"length_bytes", move.chunk.length},
          {"used_bytes", move.chunk.used},
          {"from", move.chunk.devids()},
          {"to", move.destination}};
}
Json details_of(const BuildReserve& reserve) { return {{"action", "reserve"}, {"length_bytes", reserve.bytes}}; }
Json details_of(const OpenChunks& opening) {
  return {{"action", "open"}, {"length_bytes", opening.bytes}, {"to", opening.destination}};
}
Json details_of(const RewriteFiles& rewrite) {
  return {{"action", rewrite.promotes() ? "promote" : "demote"},
          {"length_bytes", rewrite.most.total()},
          {"used_bytes", rewrite.most.total()}};
}
Json details_of(const ReleasePlugs& /*release*/) { return {{"action", "release"}}; }

Json step_report(const Step& step) {
  const StepCommon& part = common(step);
  Json report{{"action", nullptr},
              {"code", name(part.motive)},
              {"reason", explain(part.motive)},
              {"kind", name(Kind::data)},
              {"chunk", nullptr},
              {"length_bytes", 0},
              {"used_bytes", 0},
              {"from", Json::array()},
              {"to", Json::array()},
              {"fences", fences_json(part.fences)},
              {"lowest_free_bytes", part.lowest_free},
              {"estimated_seconds", part.estimate}};
  report.update(std::visit([](const auto& task) { return details_of(task); }, step));
  return report;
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
  report["summary"] = {{"chunks_left", plan.strays_left},     {"why_left", or_null(plan.leftover_reason)},
                       {"bytes_to_copy", plan.to_copy},       {"estimated_seconds", plan.estimate},
                       {"lowest_free_bytes", dip.lowest},     {"low_free_seconds", dip.duration},
                       {"min_free_bytes", survey.floor.free}, {"slowed_bytes", plan.slowed}};
  return report;
}

Json purchase_report(const Purchase& purchase) {
  return {{"ssds_needed", purchase.ssds_needed},
          {"ssds", purchase.ssds},
          {"metadata_bytes", purchase.metadata},
          {"least_size_bytes", purchase.least_size},
          {"advised_size_bytes", purchase.advised_size},
          {"slow_metadata_read_share", purchase.slow_read_share},
          {"small_data_bytes", purchase.small_data},
          {"ssds_needed_with_small", purchase.ssds_needed_with_small},
          {"advised_size_with_small_bytes", purchase.advised_size_with_small},
          {"idle_bytes", purchase.idle},
          {"idle_with_small_bytes", purchase.idle_with_small}};
}

}  // namespace tierd
