#include "kernel/processor.hpp"

#include "base/files.hpp"
#include "base/text.hpp"

namespace tierd {

ProcessorTime parse_processor_time(std::string_view proc_stat) {
  enum Column { kUser = 1, kSystem = 3, kIrq = 6, kSoftIrq = 7 };
  const auto columns = words(proc_stat.substr(0, proc_stat.find('\n')));
  ProcessorTime time;
  for (size_t column = kUser; column <= kSoftIrq && column < columns.size(); ++column) {
    const double ticks = real(parse_number(columns[column]).value_or(0));
    time.total += ticks;
    time.in_kernel += column == kSystem || column >= kIrq ? ticks : 0;
  }
  return time;
}

ProcessorTime processor_time() { return parse_processor_time(read_line("/proc/stat")); }

}  // namespace tierd
