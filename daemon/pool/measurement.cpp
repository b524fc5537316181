#include "pool/measurement.hpp"

#include <cmath>
#include <random>

#include "base/clock.hpp"
#include "btrfs/disk_stats.hpp"
#include "btrfs/extents.hpp"
#include "btrfs/trees.hpp"
#include "policies/model/device_map.hpp"

namespace tierd {
namespace {

constexpr Bytes kAlignment = 4 * KiB;
constexpr size_t kMostChunksSampled = 1024;

struct WeightedChunk {
  Chunk chunk;
  double stands_for = 1;  // itself and those that were not sampled

  double weight(ReadOf subject) const {
    if ((chunk.kind == Kind::metadata) != (subject == ReadOf::metadata)) return 0;
    return stands_for * real(subject == ReadOf::small_files ? chunk.contents.small : chunk.used - chunk.contents.small);
  }
};

class Measurement {
 public:
  Measurement(const Survey& survey, size_t samples)
      : survey_(survey),
        layout_(survey.layout.value()),
        btrfs_(survey.pool.filesystem),
        samples_(samples),
        tree_block_(Sysfs(survey.uuid()).node_size()) {
    for (const Member& member : survey.members) {
      const Fd& device = devices_[member.id] = open_for_direct_reads(member.block.value_or(BlockDevice{}), member.path);
      if (!device) fail_with_errno("cannot open " + member.path + " to read from it");
    }
  }

  // The few chunks on the SSDs would be missed in a sample of all, so each group has its own.
  void weigh_chunks(Seconds time_limit) {
    std::map<std::pair<Kind, bool>, std::vector<const Chunk*>> groups;
    for (const Chunk& chunk : layout_.chunks) {
      if (chunk.kind != Kind::system) groups[{chunk.kind, is_on_ssds(layout_, chunk)}].push_back(&chunk);
    }
    for (auto& [key, group] : groups) {
      std::shuffle(group.begin(), group.end(), random_);
      const size_t first = chunks_.size();
      const Seconds end = uptime() + time_limit / real(groups.size());
      for (const Chunk* chunk : group) {
        weigh(chunks_.emplace_back(WeightedChunk{*chunk}).chunk);
        if (uptime() > end || chunks_.size() - first == kMostChunksSampled) break;
      }
      for (size_t index = first; index < chunks_.size(); ++index)
        chunks_[index].stands_for = real(group.size()) / real(chunks_.size() - first);
    }
  }

  void measure(ReadOf subject, Seconds time_limit, Latencies& result) {
    std::vector<double> weights;
    weights.reserve(chunks_.size());
    for (const WeightedChunk& entry : chunks_) weights.push_back(entry.weight(subject));
    if (std::ranges::count(weights, 0) == std::ssize(weights)) return;
    std::discrete_distribution<size_t> draw(weights.begin(), weights.end());
    double total = 0;
    double squares = 0;
    size_t reads = 0;
    const Seconds end = uptime() + time_limit;
    for (size_t tries = 0; tries < samples_ && (reads == 0 || uptime() < end); ++tries) {
      const Chunk& chunk = chunks_[draw(random_)].chunk;
      if (const auto block = pick_block(chunk, subject)) {
        const double milliseconds = 1000 * time_read(chunk, *block);
        total += milliseconds;
        squares += milliseconds * milliseconds;
        ++reads;
      }
    }
    if (reads == 0) return;
    const double mean = total / real(reads);
    double all = 0;
    double on_ssds = 0;
    for (const WeightedChunk& entry : chunks_) {
      all += entry.weight(subject);
      on_ssds += entry.weight(subject) * ssd_share_of(layout_, entry.chunk);
    }
    result.*time_of(subject) = mean;
    result.bases[subject] = {
        on_ssds / all, static_cast<Bytes>(on_ssds),
        reads > 1 ? std::sqrt(std::max(squares / real(reads) - mean * mean, 0.0) / real(reads - 1)) : mean};
  }

 private:
  // Plugs are nobody's files.
  void weigh(Chunk& chunk) const {
    if (chunk.kind != Kind::data) return look_up_usage(btrfs_, {&chunk});
    sample_chunk(btrfs_, chunk);
    const auto own = std::ranges::find(layout_.file_chunks, chunk.start, &FileChunk::start);
    if (own == layout_.file_chunks.end()) return;
    chunk.used = own->held;
    chunk.contents.small = own->size_class == SizeClass::small ? own->held : 0;
  }

  // The kernel fills a chunk from its start, so where a random place has nothing behind it, an earlier one is tried.
  std::optional<DataExtent> pick_block(const Chunk& chunk, ReadOf subject) {
    for (Bytes into = random_() % chunk.length;; into = into < MiB ? 0 : random_() % into) {
      auto extents = extents_from(btrfs_, chunk, chunk.start + into).extents;
      std::erase_if(extents, [&](const DataExtent& extent) {
        return (extent.length > tunables::kSmallExtent) != (subject == ReadOf::large_files);
      });
      if (extents.empty() && into == 0) return std::nullopt;
      if (extents.empty()) continue;
      const DataExtent extent = extents[random_() % extents.size()];
      if (subject != ReadOf::large_files)
        return DataExtent{extent.start, subject == ReadOf::metadata ? tree_block_ : extent.length};
      return DataExtent{extent.start + round_down(random_() % (extent.length - tunables::kSmallExtent), kAlignment),
                        tunables::kSmallExtent};
    }
  }

  Seconds time_read(const Chunk& chunk, DataExtent block) {
    // The rest of a striped read would go to other devices at the same time.
    if (geometry(chunk.profile).striped)
      block.length = std::min(block.length, kStripeUnit - (block.start - chunk.start) % kStripeUnit);
    std::vector<std::pair<DevId, Seconds>> copies;
    for (const Stripe& copy : copies_of(chunk, block.start)) {
      const Seconds began = uptime();
      if (pread(devices_.at(copy.devid).get(), buffer_.get(), block.length, static_cast<off_t>(copy.offset)) < 0)
        fail_with_errno("cannot read from " + devids_text({copy.devid}));
      copies.emplace_back(copy.devid, uptime() - began);
    }
    return latency_under(survey_.read_policies.current, copies);
  }

  const Survey& survey_;
  const Layout& layout_;
  const Btrfs btrfs_;
  const size_t samples_;
  const Bytes tree_block_;
  std::map<DevId, Fd> devices_;
  std::vector<WeightedChunk> chunks_;
  std::mt19937_64 random_{std::random_device()()};  // the same blocks again would come from the disks' own caches
  std::unique_ptr<void, decltype(&free)> buffer_{aligned_alloc(kAlignment, tunables::kSmallExtent), free};
};

}  // namespace

Latencies measure_reads(const Survey& survey, size_t samples, Seconds time_limit) {
  if (const Degradation& found = survey.conditions.degradation; found.any())
    throw Error("nothing is measured while " + found.text());
  if (!survey.layout || survey.conditions.mixed_block_groups)
    throw Error("the chunk map does not tell metadata from data; see `tierd status`");
  Measurement measurement(survey, samples);
  const Seconds each = time_limit / 4;
  measurement.weigh_chunks(each);
  Latencies result{std::floor(wall_time())};
  for (const ReadOf subject : kReadsOf) measurement.measure(subject, each, result);
  return result;
}

Gain gain_of(const Survey& survey) {
  return survey.layout ? judge_gain(survey.memory.gain, *survey.layout) : survey.memory.gain;
}

Bytes estimate_small_data(const Btrfs& btrfs, const Layout& layout) {
  // Good to about a sixth where one chunk in a hundred is small.
  constexpr size_t kSampledForEstimate = 4096;
  constexpr Seconds kTimeForEstimate = 3;
  std::vector<const Chunk*> chunks;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind == Kind::data && layout.file_chunk_at(chunk.start) == nullptr) chunks.push_back(&chunk);
  }
  std::shuffle(chunks.begin(), chunks.end(), std::minstd_rand());
  Bytes small = 0;
  size_t sampled = 0;
  const size_t most = std::min(chunks.size(), kSampledForEstimate);
  for (const Seconds end = uptime() + kTimeForEstimate; sampled < most && uptime() < end; ++sampled) {
    Chunk chunk = *chunks[sampled];
    sample_chunk(btrfs, chunk);
    small += chunk.contents.small;
  }
  return sampled == chunks.size() ? small : share_of(small, real(chunks.size()) / real(std::max<size_t>(sampled, 1)));
}

}  // namespace tierd
