// Sizes, times and shares as people type them. Each parser throws a UsageError that says what it expects.
#pragma once

#include <string>

#include "policies/core/units.hpp"

namespace tierd {

Bytes parse_size(const std::string& text);        // 10G, 10 GiB, 500GB
Seconds parse_duration(const std::string& text);  // 90s, 1h30m
double parse_percentage(const std::string& text);

// Forms that the parsers read back unchanged.
std::string exact_size(Bytes size);
std::string exact_duration(Seconds duration);

}  // namespace tierd
