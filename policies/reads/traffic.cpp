#include "policies/reads/traffic.hpp"

namespace tierd {
namespace {

constexpr double kSector = 512;

Seconds time_between(uint32_t before, uint32_t after) { return real(static_cast<uint32_t>(after - before)) / 1000; }

// A wrap is a small step forward across 2^32. A reset takes a count back, or looks like a step of weeks.
bool began_anew(const RequestCounters& before, const RequestCounters& after) {
  return after.count < before.count || after.sectors < before.sectors ||
         time_between(before.milliseconds, after.milliseconds) > 7 * kDay;
}

}  // namespace

std::optional<Traffic> traffic_between(const DiskCounters& before, const DiskCounters& after, Seconds elapsed) {
  if (elapsed <= 0 || began_anew(before.reads, after.reads) || began_anew(before.others, after.others))
    return std::nullopt;
  return Traffic{elapsed,
                 real(after.reads.count - before.reads.count),
                 real(after.reads.sectors - before.reads.sectors) * kSector,
                 time_between(before.reads.milliseconds, after.reads.milliseconds),
                 real(after.others.count - before.others.count),
                 real(after.others.sectors - before.others.sectors) * kSector,
                 time_between(before.others.milliseconds, after.others.milliseconds),
                 std::min(elapsed, time_between(before.busy_milliseconds, after.busy_milliseconds))};
}

}  // namespace tierd
