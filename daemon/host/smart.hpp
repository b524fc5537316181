// What smartctl says of a disk, where it is installed.
#pragma once

#include <map>
#include <string>

namespace tierd {

using SmartFigures = std::map<std::string, double>;

SmartFigures parse_smart(const std::string& json);
// Wakes no disk, and gives up after a few seconds even if smartctl cannot be killed.
SmartFigures read_smart(const std::string& disk_name);

}  // namespace tierd
