#pragma once

#include <string_view>

namespace tierd {

// Of all processors since boot, in clock ticks.
struct ProcessorTime {
  double in_kernel = 0;
  double total = 0;

  double kernel_share_since(const ProcessorTime& earlier) const {
    return total > earlier.total ? (in_kernel - earlier.in_kernel) / (total - earlier.total) : 0;
  }
};

ProcessorTime parse_processor_time(std::string_view proc_stat);
ProcessorTime processor_time();

}  // namespace tierd
