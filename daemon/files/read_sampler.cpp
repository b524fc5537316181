#include "files/read_sampler.hpp"

#include <cmath>

#include "base/clock.hpp"
#include "kernel/extents.hpp"
#include "kernel/lock.hpp"
#include "kernel/other_jobs.hpp"

namespace tierd {
namespace {

constexpr Seconds kRefreshInterval = 10;

std::vector<MemberDevice> traced_members(const Survey& survey, bool hdds_only) {
  std::vector<MemberDevice> members;
  std::ranges::copy_if(survey.members, std::back_inserter(members),
                       [&](const Member& member) { return member.block && (!hdds_only || is_hdd(member)); });
  if (members.empty()) throw Error("it has no HDD");
  return members;
}

double samples_per_second(Seconds time_per_lookup) {
  return std::min(tunables::kHeatSamplesPerSecond, tunables::kShareOfTimeForLookups / std::max(time_per_lookup, 1e-9));
}

}  // namespace

ReadSampler::ReadSampler(const Survey& survey, bool hdds_only)
    : trace_(traced_members(survey, hdds_only)), taken_at_(uptime()) {}

void ReadSampler::adapt_period(size_t samples, Seconds elapsed) {
  const double rate = real(samples * trace_.period()) / elapsed;
  trace_.set_period(static_cast<uint64_t>(std::max(1.0, std::ceil(rate / samples_per_second(time_per_lookup_)))));
}

// A scrub or a balance reads in the order of the disks, which in a file can look like going back.
std::string ReadSampler::find_obstacle(const Survey& survey, const Btrfs& btrfs) {
  if (uptime() >= next_refresh_) {
    next_refresh_ = uptime() + kRefreshInterval;
    subvolumes_.clear();
    const bool allowed = survey.pool.config.data && survey.pool.config.data->allow_deduplicators;
    deduplicator_ = allowed ? "" : running_deduplicator(survey.uuid());
  }
  const Sysfs sysfs(survey.uuid());
  if (is_being_scrubbed(btrfs, sysfs.devids())) return "a scrub";
  const std::string operation = sysfs.exclusive_operation();
  return operation.empty() || operation == "balance paused" ? deduplicator_ : "a " + operation;
}

// Snapshots refer to it too, but it is the writable file that can be promoted.
std::optional<SampledRead> ReadSampler::resolve(const Btrfs& btrfs, Bytes address) {
  const auto places = files_at(btrfs, address);
  if (places.empty()) return std::nullopt;
  if (places.size() > 1 && subvolumes_.empty()) subvolumes_ = FileTree(btrfs).subvolumes();
  const FilePlace best = std::ranges::min(places, {}, [&](const FilePlace& place) {
    const auto subvolume = subvolumes_.find(place.file.subvolume);
    return std::tuple(subvolume == subvolumes_.end() || subvolume->second.read_only, place.file, place.offset);
  });
  return SampledRead{best.file, best.offset};
}

void ReadSampler::take(const std::shared_ptr<const Survey>& survey, const Visitor& visit) {
  const auto reads = trace_.drain();
  const Seconds elapsed = std::max(uptime() - std::exchange(taken_at_, uptime()), 0.01);
  const double period = real(trace_.period());
  adapt_period(reads.size(), elapsed);
  const auto alone = reads.empty() ? std::nullopt : Lock::try_take(survey->uuid(), Lock::Purpose::backrefs);
  if (!alone) return;
  const Btrfs btrfs(survey->pool.filesystem);
  if (const std::string obstacle = find_obstacle(*survey, btrfs); !obstacle.empty()) {
    obstacle_ = obstacle;
    return;
  }
  if (std::exchange(mapped_, survey) != survey) map_.emplace(*survey->layout);

  // The period lags behind a burst.
  const size_t stride =
      1 + static_cast<size_t>(real(reads.size()) / (4 * samples_per_second(time_per_lookup_) * std::max(elapsed, 1.0)));
  const Seconds began = uptime();
  size_t lookups = 0;
  for (size_t index = 0; index < reads.size() && uptime() - began < 1; index += stride) {
    const TracedRead& read = reads[index];
    const auto place = map_->find(read.devid, read.offset);
    if (place && place->chunk->kind != Kind::data) of_metadata_ += period * real(stride);
    if (!place || place->chunk->kind != Kind::data) continue;
    ++lookups;
    if (const auto found = resolve(btrfs, place->address)) {
      visit({found->file, found->offset, read.length, period * real(stride), read.time},
            is_hdd(survey->members[place_of(read.devid, survey->members)]));
    }
  }
  if (lookups > 0) time_per_lookup_ += ((uptime() - began) / real(lookups) - time_per_lookup_) / 4;
}

}  // namespace tierd
