// A YAML node that knows its file, so that every complaint about it has a place.
#pragma once

#include <yaml-cpp/yaml.h>

#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policies/core/names.hpp"

namespace tierd {

class Node {
 public:
  // Refuses what is too large, too deep or too repetitive before building anything from it.
  static Node parse(const std::string& text, const std::string& file);

  const std::string& key() const { return key_; }
  std::string place() const { return file_ + ":" + std::to_string(line_ + 1); }
  [[noreturn]] void fail(const std::string& problem) const;
  [[noreturn]] void fail_as_unknown(const std::vector<std::string>& known_keys) const;
  [[noreturn]] void fail_as_bad_choice(const std::vector<std::string>& choices) const;

  bool is_map() const { return yaml_.IsMap(); }
  std::vector<Node> entries() const;  // of a map; nothing counts as an empty one
  std::vector<Node> items() const;    // of a list; likewise
  std::vector<Node> one_or_more() const { return yaml_.IsScalar() ? std::vector{*this} : items(); }
  std::string verbatim() const;
  std::string text() const { return trimmed(verbatim()); }
  bool flag() const;

  // Runs a parser of plain text, giving its complaint this place.
  template <class Parser>
  auto read(Parser parser) const {
    const std::string value = text();
    try {
      return parser(value);
    } catch (const UsageError& error) {
      fail(error.what());
    }
  }

  template <class Enum>
  Enum choice() const {
    if (const auto value = from_name<Enum>(lower_case(text()))) return *value;
    const auto names = names_of(Enum{});
    fail_as_bad_choice({names.begin(), names.end()});
  }

 private:
  Node(const YAML::Node& yaml, std::string file, std::string key, int line)
      : yaml_(yaml), file_(std::move(file)), key_(std::move(key)), line_(line) {}

  YAML::Node yaml_;
  std::string file_;
  std::string key_;
  int line_;
};

}  // namespace tierd
