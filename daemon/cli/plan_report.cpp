#include "cli/plan_report.hpp"

#include "service/report.hpp"

namespace tierd {
namespace {

Json step_report(const Step& step) {
  const bool moves = step.action == Action::move;
  return {{"action", name(step.action)},
          {"code", name(step.motive)},
          {"reason", explain(step.motive)},
          {"kind", moves ? name(step.chunk.kind) : "data"},
          {"chunk", moves ? Json(step.chunk.start) : Json()},
          {"length_bytes", moves ? step.chunk.length : step.reserve_bytes},
          {"used_bytes", moves ? step.chunk.used : 0},
          {"from", moves ? Json(step.chunk.devids()) : Json::array()},
          {"to", step.destination},
          {"fences", fences_report(step.fences)},
          {"lowest_free_bytes", step.lowest_free},
          {"estimated_seconds", step.estimate}};
}

}  // namespace

Json plan_report(const Survey& survey, const Plan& plan) {
  Json report = pool_report(survey, plan);
  report["hints"] = Json::array();
  for (const HintChange& change : plan.hints)
    report["hints"].push_back({{"devid", change.devid}, {"from", name(change.from)}, {"to", name(change.to)}});
  report["steps"] = Json::array();
  for (const Step& step : plan.steps) report["steps"].push_back(step_report(step));
  const Dip dip = dip_of(plan, survey.free_space);
  report["summary"] = {{"chunks_left", plan.strays_left},    {"why_left", or_null(plan.leftover_reason)},
                       {"bytes_to_copy", plan.to_copy},      {"estimated_seconds", plan.estimate},
                       {"lowest_free_bytes", dip.lowest},    {"low_free_seconds", dip.duration},
                       {"min_free_bytes", survey.floor.free}};
  return report;
}

Json purchase_report(const Purchase& purchase) {
  return {{"ssds_needed", purchase.ssds_needed},         {"ssds", purchase.ssds},
          {"metadata_bytes", purchase.metadata},         {"least_size_bytes", purchase.least_size},
          {"advised_size_bytes", purchase.advised_size}, {"slow_metadata_read_share", purchase.slow_read_share}};
}

}  // namespace tierd
