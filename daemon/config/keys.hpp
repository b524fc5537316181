// Tables of keys, each with how it is read and how it is shown.
#pragma once

#include <algorithm>
#include <functional>

#include "config/node.hpp"

namespace tierd {

template <class Settings>
struct Key {
  std::string name;
  std::function<void(const Node&, Settings&)> read;
  std::function<std::string(const Settings&)> show;  // further lines make a block beneath the key
};

template <class Settings, class Value, class Parser, class Shower>
Key<Settings> plain_key(const char* key, Value Settings::*field, Parser parser, Shower shower) {
  return {key, [=](const Node& node, Settings& settings) { settings.*field = node.read(parser); },
          [=](const Settings& settings) { return shower(settings.*field); }};
}

template <class Settings>
Key<Settings> flag_key(const char* key, bool Settings::*field) {
  return {key, [=](const Node& node, Settings& settings) { settings.*field = node.flag(); },
          [=](const Settings& settings) { return settings.*field ? "true" : "false"; }};
}

// A value, or the word that stands for none.
template <class Settings, class Value, class Parser, class Shower>
Key<Settings> optional_key(const char* key, std::optional<Value> Settings::*field, Parser parser, Shower shower,
                           const char* none = "off") {
  return plain_key(
      key, field,
      [=](const std::string& text) {
        return lower_case(text) == none ? std::nullopt : std::optional<Value>(parser(text));
      },
      [=](const std::optional<Value>& value) { return value ? shower(*value) : none; });
}

template <class Settings>
void read_keys(const Node& map, const std::vector<Key<Settings>>& keys, Settings& settings) {
  std::vector<std::string> known;
  known.reserve(keys.size());
  for (const auto& key : keys) known.push_back(key.name);
  for (const Node& entry : map.entries()) {
    const auto key = std::ranges::find(keys, entry.key(), &Key<Settings>::name);
    if (key == keys.end()) entry.fail_as_unknown(known);
    key->read(entry, settings);
  }
}

template <class Settings>
std::vector<std::string> show_keys(const std::vector<Key<Settings>>& keys, const Settings& settings) {
  std::vector<std::string> lines;
  for (const auto& key : keys) {
    const auto parts = split(key.show(settings), '\n');
    if (parts.size() == 1 && parts.front().empty()) continue;
    lines.push_back(trimmed(key.name + ": " + parts.front()));
    for (auto part = parts.begin() + 1; part != parts.end(); ++part) lines.push_back("  " + *part);
  }
  return lines;
}

}  // namespace tierd
