// Something tierd decided or noticed, as it goes to the log and the history.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "policies/names.hpp"

namespace tierd {

enum class Severity { info, warning };
constexpr auto names_of(Severity) { return std::array{"info", "warning"}; }

struct Event {
  std::string kind;    // what happened: "move", "health", "read-policy", ...
  std::string reason;  // why, as a word that scripts can match
  std::string message;
  Severity severity = Severity::info;
  std::optional<uint64_t> devid;
  std::map<std::string, double> numbers;
};

}  // namespace tierd
