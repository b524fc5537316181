#include "policies/reads/gain.hpp"

#include <algorithm>

#include "policies/reads/read_model.hpp"

namespace tierd {
namespace {

constexpr uint64_t kHoursInDay = 24;
// Two measurements of the same disks differ by less.
constexpr double kGainWorthTelling = 1.5;

uint64_t hour_of(Seconds wall_time) { return static_cast<uint64_t>(wall_time / kHour); }

}  // namespace

std::string milliseconds_text(double milliseconds) {
  return decimal(milliseconds, milliseconds < 0.095 ? 2 : 1) + " ms";
}

std::string Gain::text() const {
  std::vector<std::string> parts;
  for (const auto& [what, field] : {std::pair("metadata reads", &Latencies::metadata_ms),
                                    {"small files", &Latencies::small_files_ms},
                                    {"large files", &Latencies::large_files_ms}}) {
    const auto earlier = before.value_or(Latencies{}).*field;
    const auto latest = now.value_or(Latencies{}).*field;
    if (!latest || (earlier && !parts.empty() && *earlier < kGainWorthTelling * *latest)) continue;
    parts.push_back(what +
                    (": " + (earlier ? milliseconds_text(*earlier) + " before, " + milliseconds_text(*latest) + " now"
                                     : milliseconds_text(*latest))));
  }
  return join(parts, "; ");
}

Seconds latency_under(const ReadPolicy& policy, const std::vector<std::pair<DevId, Seconds>>& copies) {
  std::vector<ModelDisk> disks;
  Mirror mirror{.weight = 1};
  for (const auto& [id, latency] : copies) {
    disks.push_back({.id = id, .latency = latency});
    mirror.copies.push_back(id);
  }
  const ReadModel model(disks, {mirror}, policy);
  Seconds mean = 0;
  for (const auto& [id, latency] : copies) mean += model.share_of(id, policy) * latency;
  return mean;
}

void DayOfReads::add(Reads reads, Seconds wall_time) {
  const uint64_t now = hour_of(wall_time);
  std::erase_if(hours, [&](const auto& hour) { return now - hour.first >= kHoursInDay; });
  hours[now].from_ssds += reads.from_ssds;
  hours[now].all += reads.all;
}

std::optional<double> DayOfReads::ssd_share(Seconds wall_time) const {
  Reads day;
  for (const auto& [hour, reads] : hours) {
    if (hour_of(wall_time) - hour < kHoursInDay) day = {day.from_ssds + reads.from_ssds, day.all + reads.all};
  }
  return day.all > 0 ? std::optional(real(day.from_ssds) / real(day.all)) : std::nullopt;
}

}  // namespace tierd
