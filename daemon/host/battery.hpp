#pragma once

#include <string>

namespace tierd {

bool on_battery(const std::string& supplies = "/sys/class/power_supply/");

}  // namespace tierd
