#include "host/battery.hpp"

#include <algorithm>

#include "base/files.hpp"

namespace tierd {

bool on_battery(const std::string& supplies) {
  return std::ranges::any_of(list_directory(supplies), [&](const std::string& supply) {
    const auto attribute = [&](const char* file) { return read_line(supplies + supply + "/" + file); };
    // A mouse has a battery too.
    return attribute("scope") != "Device" && attribute("status") == "Discharging";
  });
}

}  // namespace tierd
