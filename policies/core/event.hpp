// Something tierd decided or noticed, as it goes to the log and the history.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "policies/core/names.hpp"

namespace tierd {

enum class Severity { info, warning };
constexpr auto names_of(Severity) { return std::array{"info", "warning"}; }

enum class Effect {
  none,
  change,     // tierd altered the pool or its settings
  all_clear,  // a trouble has ended, which is as much news as its beginning
};

struct Event {
  std::string kind;    // what happened: "move", "health", "read-policy", ...
  std::string reason;  // why, as a word that scripts can match
  std::string message;
  Severity severity = Severity::info;
  std::optional<uint64_t> devid;
  std::map<std::string, double> numbers;
  Effect effect = Effect::none;

  bool is_alert() const { return severity == Severity::warning || effect == Effect::all_clear; }
};

inline Event as_change(Event event) {
  event.effect = Effect::change;
  return event;
}

inline Event as_all_clear(Event event) {
  event.effect = Effect::all_clear;
  return event;
}

}  // namespace tierd
