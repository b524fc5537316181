#include "placement/guard_protocol.hpp"

namespace tierd {

// Both ends are one build, so the fields go by position.
void to_json(Json& json, const GuardOrder& order) {
  json =
      Json::array({order.task, order.record.text(), order.kind, order.chunk_length, order.timing, order.fence_limit,
                   order.reserve_bytes, order.smallest_reserved_chunk, order.min_free, order.min_metadata_room,
                   order.reserve_held, to_text(order.hints), order.wanted_devices, order.plugging.limit,
                   order.plugging.unfenced, order.claim, order.size_class, order.chunks_to_open, order.may_allocate});
}

void from_json(const Json& json, GuardOrder& order) {
  order = {json.at(0),  UndoRecord::parse(json.at(1)),
           json.at(2),  json.at(3),
           json.at(4),  json.at(5),
           json.at(6),  json.at(7),
           json.at(8),  json.at(9),
           json.at(10), lowered_hints_in(json.at(11)),
           json.at(12), {json.at(13), json.at(14)},
           json.at(15), json.at(16),
           json.at(17), json.at(18)};
}

void to_json(Json& json, const StepOutcome& outcome) {
  json = Json::array({outcome.end, outcome.detail, outcome.error, outcome.fenced_for});
}

void from_json(const Json& json, StepOutcome& outcome) { outcome = {json.at(0), json.at(1), json.at(2), json.at(3)}; }

Event event_from(const Json& report) {
  return {report.at("kind"),
          report.at("reason"),
          report.at("message"),
          from_name<Severity>(text_of(report.at("severity"))).value_or(Severity::info),
          report.at("devid").is_null() ? std::nullopt : std::optional(report.at("devid").get<DevId>()),
          report.at("numbers")};
}

}  // namespace tierd
