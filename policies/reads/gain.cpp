#include "policies/reads/gain.hpp"

#include <algorithm>
#include <cmath>

#include "policies/reads/read_model.hpp"

namespace tierd {
namespace {

constexpr uint64_t kHoursInDay = 24;
// Two measurements of the same disks differ by less.
constexpr double kGainWorthTelling = 1.5;
constexpr double kErrorsBeyondNoise = 2;
// Of what lay on the HDDs. Less than this cannot explain such a gain.
constexpr double kShareThatCountsAsMoved = 0.25;

uint64_t hour_of(Seconds wall_time) { return static_cast<uint64_t>(wall_time / kHour); }

double metadata_ssd_share(const Layout& layout) {
  double on_ssds = 0;
  double all = 0;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind != Kind::metadata) continue;
    on_ssds += real(chunk.length) * ssd_share_of(layout, chunk);
    all += real(chunk.length);
  }
  return all > 0 ? on_ssds / all : 0;
}

// The chunk map alone gives no more than a bound.
double most_file_data_on_ssds(const Layout& layout, ReadOf subject) {
  const bool small = subject == ReadOf::small_files;
  double bytes = 0;
  for (const Chunk& chunk : layout.chunks) {
    const double share = chunk.kind == Kind::data ? ssd_share_of(layout, chunk) : 0;
    if (share == 0) continue;
    if (const auto own = std::ranges::find(layout.file_chunks, chunk.start, &FileChunk::start);
        own != layout.file_chunks.end()) {
      bytes += (own->size_class == SizeClass::small) == small ? share * real(own->held) : 0;
    } else if (chunk.owner != Claim::small || small) {
      bytes += share * real(chunk.used);
    }
  }
  return bytes;
}

bool has_left_the_ssds(const Layout& layout, ReadOf subject, const LatencyBasis& then) {
  constexpr double kShareThatStays = 0.6;  // one of two mirrors does not count
  return subject == ReadOf::metadata ? metadata_ssd_share(layout) < kShareThatStays * then.ssd_share
                                     : most_file_data_on_ssds(layout, subject) < kShareThatStays * real(then.ssd_bytes);
}

std::optional<LatencyBasis> basis_of(const Latencies& measured, ReadOf subject, double assumed_share) {
  if (!(measured.*time_of(subject))) return std::nullopt;
  if (const auto found = measured.bases.find(subject); found != measured.bases.end()) return found->second;
  // Earlier releases measured around a migration of metadata. Whether files moved is not known.
  return subject == ReadOf::metadata ? std::optional(LatencyBasis{assumed_share}) : std::nullopt;
}

}  // namespace

std::optional<double> Latencies::*time_of(ReadOf subject) {
  constexpr std::array kFields{&Latencies::metadata_ms, &Latencies::small_files_ms, &Latencies::large_files_ms};
  return kFields.at(static_cast<size_t>(subject));
}

double ssd_share_of(const Layout& layout, const Chunk& chunk) {
  const auto on_ssds = std::ranges::count_if(chunk.stripes, [&](const Stripe& stripe) {
    const Device& device = layout.device(stripe.devid);
    return device.is_ssd || device.role == Role::prefer_metadata || device.role == Role::metadata_only;
  });
  return static_cast<double>(on_ssds) / real(chunk.stripes.size());
}

Gain judge_gain(Gain gain, const Layout& layout) {
  gain.moved = gain.gained = {};
  if (!gain.now) return gain;
  Latencies& now = *gain.now;
  const Latencies before = gain.before.value_or(Latencies{});
  for (const ReadOf subject : kReadsOf) {
    const auto earlier = basis_of(before, subject, 0);
    const auto latest = basis_of(now, subject, metadata_ssd_share(layout));
    if (!latest) continue;
    if (has_left_the_ssds(layout, subject, *latest)) {
      (now.*time_of(subject)).reset();
      continue;
    }
    if (!earlier || latest->ssd_share - earlier->ssd_share <= kShareThatCountsAsMoved * (1 - earlier->ssd_share))
      continue;
    gain.moved.push_back(subject);
    const double slow = (before.*time_of(subject)).value_or(0);
    const double fast = (now.*time_of(subject)).value_or(0);
    if (slow >= kGainWorthTelling * fast &&
        slow - fast > kErrorsBeyondNoise * std::hypot(earlier->error_ms, latest->error_ms))
      gain.gained.push_back(subject);
  }
  return gain;
}

std::string milliseconds_text(double milliseconds) {
  return decimal(milliseconds, milliseconds < 0.095 ? 2 : 1) + " ms";
}

std::string Gain::text() const {
  std::vector<std::string> parts;
  constexpr std::array kWords{"metadata reads: ", "small files: ", "large files: "};
  for (const ReadOf subject : kReadsOf) {
    const auto earlier = before.value_or(Latencies{}).*time_of(subject);
    const auto latest = now.value_or(Latencies{}).*time_of(subject);
    const bool has_gained = std::ranges::count(gained, subject) > 0;
    if (!latest || (!moved.empty() && !has_gained && subject != ReadOf::metadata)) continue;
    std::string& part = parts.emplace_back(kWords.at(static_cast<size_t>(subject)));
    if (earlier && std::ranges::count(moved, subject) > 0) {
      part += milliseconds_text(*earlier) + " before, " + milliseconds_text(*latest) + " now" +
              (has_gained ? "" : ", which is not clearly faster");
    } else {
      part += milliseconds_text(*latest);
    }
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

void DayOfReads::add(ServedReads reads, Seconds wall_time) {
  const uint64_t now = hour_of(wall_time);
  std::erase_if(hours, [&](const auto& hour) { return now - hour.first >= kHoursInDay; });
  hours[now].from_ssds += reads.from_ssds;
  hours[now].all += reads.all;
}

std::optional<double> DayOfReads::ssd_share(Seconds wall_time) const {
  ServedReads day;
  for (const auto& [hour, reads] : hours) {
    if (hour_of(wall_time) - hour < kHoursInDay) day = {day.from_ssds + reads.from_ssds, day.all + reads.all};
  }
  return day.all > 0 ? std::optional(real(day.from_ssds) / real(day.all)) : std::nullopt;
}

}  // namespace tierd
