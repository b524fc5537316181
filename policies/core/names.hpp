// The words by which enums appear in the config, in JSON and on screen.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace tierd {

// An enum joins in by declaring `names_of(Enum)`, which lists its words in the order of its values.
template <class Enum>
std::string name(Enum value) {
  return names_of(value).at(static_cast<size_t>(value));
}

template <class Enum>
std::optional<Enum> from_name(std::string_view word) {
  const auto names = names_of(Enum{});
  for (size_t index = 0; index < names.size(); ++index) {
    if (word == names.at(index)) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

template <class Range, class ToText>
std::string join(const Range& items, std::string_view separator, ToText to_text) {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!first) text += separator;
    text += to_text(item);
    first = false;
  }
  return text;
}

template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  return join(items, separator, [](const auto& item) { return item; });
}

}  // namespace tierd
