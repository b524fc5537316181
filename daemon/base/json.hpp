#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "policies/core/event.hpp"

namespace tierd {

using Json = nlohmann::ordered_json;

inline constexpr int kJsonSchema = 1;

// An unknown value is null, never 0 or "".
template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}
inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

inline std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

// Labels and paths need not be UTF-8.
inline std::string json_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

inline Json event_json(const Event& event) {
  return {{"kind", event.kind},
          {"reason", event.reason},
          {"severity", name(event.severity)},
          {"devid", or_null(event.devid)},
          {"message", event.message},
          {"numbers", event.numbers}};
}

}  // namespace tierd
