#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "policies/core/event.hpp"

// Reads and writes the named fields of a struct. One that is missing keeps its default.
#define TIERD_JSON NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(auto& json, const std::optional<Value>& value) {
    if (value) json = *value;
  }
  static void from_json(const auto& json, std::optional<Value>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.template get<Value>());
  }
};

template <class Enum>
struct nlohmann::adl_serializer<Enum, std::enable_if_t<std::is_enum_v<Enum>, decltype(void(names_of(Enum{})))>> {
  static void to_json(auto& json, Enum value) { json = tierd::name(value); }
  static void from_json(const auto& json, Enum& value) {
    value = tierd::from_name<Enum>(json.template get<std::string>()).value_or(Enum{});
  }
};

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
