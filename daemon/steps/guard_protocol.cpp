#include "steps/guard_protocol.hpp"

#include <boost/mp11/algorithm.hpp>

namespace tierd {

// Of each step, what its guard needs.
TIERD_JSON(Chunk, start, length, kind)
TIERD_JSON(Plugging, limit, unfenced)
TIERD_JSON(MoveChunk, chunk, timing, may_allocate, steered_to, small_extents_only, plugging)
TIERD_JSON(BuildReserve, bytes, smallest_chunk)
TIERD_JSON(OpenChunks, claim, size_class, count, bytes, tier_devices, most_plugged)
TIERD_JSON(GuardOrder, min_free, min_metadata_free, fence_limit, reserve_held)
TIERD_JSON(StepOutcome, end, detail, error, fenced_for)

std::string order_line(const GuardOrder& order) {
  nlohmann::json line(order);
  line.update({{"kind", order.task.index()}, {"fences", order.bias.text()}, {"hints", to_text(order.bias.hints)}});
  std::visit(
      [&]<class Task>(const Task& task) {
        if constexpr (!std::is_empty_v<Task>) line["task"] = task;
      },
      order.task);
  return line.dump() + "\n";
}

GuardOrder order_in(const std::string& line) {
  const auto fields = nlohmann::json::parse(line);
  auto order = fields.get<GuardOrder>();
  order.bias = UndoRecord::parse(fields.at("fences"));
  order.bias.hints = lowered_hints_in(fields.at("hints"));
  using Task = decltype(order.task);
  boost::mp11::mp_with_index<std::variant_size_v<Task>>(fields.at("kind").get<size_t>(), [&](auto kind) {
    auto& task = order.task.emplace<kind>();
    if constexpr (!std::is_empty_v<std::variant_alternative_t<kind, Task>>) fields.at("task").get_to(task);
  });
  return order;
}

Json outcome_json(const StepOutcome& outcome) { return nlohmann::json(outcome); }

StepOutcome outcome_from(const Json& report) { return nlohmann::json(report); }

Event event_from(const Json& report) {
  return {report.at("kind"),
          report.at("reason"),
          report.at("message"),
          from_name<Severity>(text_of(report.at("severity"))).value_or(Severity::info),
          report.at("devid").is_null() ? std::nullopt : std::optional(report.at("devid").get<DevId>()),
          report.at("numbers")};
}

}  // namespace tierd
