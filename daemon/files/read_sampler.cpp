#include "files/read_sampler.hpp"

#include <cmath>

#include "base/clock.hpp"
#include "host/open_files.hpp"
#include "host/other_jobs.hpp"

namespace tierd {
namespace {

constexpr size_t kMostFilesWithSharers = 4096;
constexpr size_t kMostSharers = 32;

std::vector<MemberDevice> traced_members(const PoolFacts& survey, bool hdds_only) {
  std::vector<MemberDevice> members;
  std::ranges::copy_if(survey.members, std::back_inserter(members),
                       [&](const Member& member) { return member.block && (!hdds_only || is_hdd(member)); });
  if (members.empty()) throw Error("it has no HDD");
  return members;
}

double samples_per_second(Seconds time_per_lookup) {
  return std::min(tunables::kHeatSamplesPerSecond, tunables::kShareOfTimeForLookups / std::max(time_per_lookup, 1e-9));
}

// A scrub or a balance reads in the order of the disks, which in a file can look like going back.
std::string find_obstacle(const Btrfs& btrfs) {
  const Sysfs sysfs(btrfs.uuid());
  if (is_being_scrubbed(btrfs, sysfs.devids())) return "a scrub";
  const std::string operation = sysfs.exclusive_operation();
  return operation.empty() || operation == "balance paused" ? "" : "a " + operation;
}

std::set<uint64_t> mounted_subvolumes(const Filesystem& filesystem) {
  std::set<uint64_t> subvolumes;
  for (const Mount& mount : filesystem.mounts) {
    if (const Fd root = open_mount(mount)) subvolumes.insert(file_id_of(root.get(), 0).subvolume);
  }
  return subvolumes;
}

// A disk does not say through which of the files that share an extent it was read. The reader's descriptors may.
class ReaderFinder {
 public:
  ReaderFinder(const Btrfs& btrfs, const Filesystem& filesystem, std::shared_ptr<Backrefs::Cache> leaves,
               const std::set<uint64_t>& mounted)
      : filesystem_(filesystem), mounted_(mounted), tree_(btrfs), backrefs_(btrfs, tree_, std::move(leaves)) {
    for (const auto& [id, subvolume] : tree_.subvolumes())
      writable_in_[subvolume.family] += subvolume.read_only ? 0 : 1;
  }

  // The likeliest first. Hot extents are sampled again and again, so each is looked up once for a reader.
  std::vector<ExtentHolder> find(Bytes address, uint32_t process) {
    if (const auto known = found_.upper_bound({process, address});
        known != found_.end() && known->first.first == process && known->second.front().part.has_address(address))
      return known->second;
    auto holders = look_up(address, process);
    if (!holders.empty()) found_[{process, holders.front().part.end_address()}] = holders;
    return holders;
  }

 private:
  std::vector<ExtentHolder> look_up(Bytes address, uint32_t process) {
    auto holders = backrefs_.readers_of(address, mounted_);
    if (holders.empty()) return holders;
    if (holders.size() == 1 && writable_in_[tree_.subvolumes().at(holders.front().file.subvolume).family] < 2)
      return holders;
    const auto [entry, is_new] = open_.try_emplace(process);
    if (is_new) entry->second = files_open_in(process, filesystem_);
    const std::set<FileId>& open = entry->second;
    std::set<uint64_t> in_use;
    for (const FileId file : open) {
      if (file.subvolume != 0 &&
          std::ranges::count(holders, file.inode, [](const auto& h) { return h.file.inode; }) > 0)
        in_use.insert(file.subvolume);
    }
    const auto is_closed = [&](const ExtentHolder& holder) {
      return !open.contains(holder.file) && !open.contains({0, holder.file.inode});
    };
    if (!in_use.empty() && std::ranges::all_of(holders, is_closed)) holders = backrefs_.readers_of(address, in_use);
    if (!std::ranges::all_of(holders, is_closed)) std::erase_if(holders, is_closed);
    std::ranges::sort(holders, {}, [&](const ExtentHolder& holder) {
      return std::tuple(!mounted_.contains(holder.file.subvolume), holder.file, holder.part.offset);
    });
    return holders;
  }

  const Filesystem& filesystem_;
  const std::set<uint64_t>& mounted_;
  FileTree tree_;
  Backrefs backrefs_;
  std::map<uint64_t, size_t> writable_in_;  // by family
  std::map<uint32_t, std::set<FileId>> open_;
  std::map<std::pair<uint32_t, Bytes>, std::vector<ExtentHolder>> found_;  // by process and the part's end
};

}  // namespace

ReadSampler::ReadSampler(const PoolFacts& survey, bool hdds_only)
    : trace_(traced_members(survey, hdds_only)), taken_at_(uptime()) {}

void ReadSampler::adapt_period(const std::vector<TracedRead>& reads, Seconds elapsed) {
  double rate = 0;
  for (const TracedRead& read : reads) rate += read.weight / elapsed;
  trace_.set_period(static_cast<uint64_t>(std::max(1.0, std::ceil(rate / samples_per_second(time_per_lookup_)))));
}

void ReadSampler::note_sharers(const std::vector<ExtentHolder>& holders) {
  const FileId first = holders.front().file;
  if (sharers_.size() >= kMostFilesWithSharers && !sharers_.contains(first)) return;
  for (const ExtentHolder& holder : holders) {
    if (holder.file != first && sharers_[first].size() < kMostSharers) sharers_[first].insert(holder.file);
  }
}

std::set<FileId> ReadSampler::sharers_of(FileId file) const {
  const auto found = sharers_.find(file);
  return found == sharers_.end() ? std::set<FileId>{} : found->second;
}

void ReadSampler::take(const std::shared_ptr<const Survey>& survey, const Visitor& visit) {
  const auto reads = trace_.drain();
  const Seconds elapsed = std::max(uptime() - std::exchange(taken_at_, uptime()), 0.01);
  adapt_period(reads, elapsed);
  if (reads.empty()) return;
  const Btrfs btrfs(survey->pool.filesystem);
  if (const std::string obstacle = find_obstacle(btrfs); !obstacle.empty()) {
    obstacle_ = obstacle;
    return;
  }
  if (std::exchange(mapped_, survey) != survey) {
    map_.emplace(*survey->layout);
    mounted_ = mounted_subvolumes(survey->pool.filesystem);
  }
  std::vector<std::pair<TracedRead, Bytes>> of_data;
  for (const TracedRead& read : reads) {
    const auto place = map_->find(read.devid, read.offset);
    // To write part of a stripe, rmw_rbio reads the rest in a worker. Other reads are sent by whoever asks for them.
    if (!place || (read.by_worker && geometry(place->chunk->profile).parity > 0)) continue;
    if (place->chunk->kind == Kind::data) {
      of_data.emplace_back(read, place->address);
    } else {
      of_metadata_ += read.weight;
    }
  }
  if (of_data.empty()) return;

  // The period lags behind a burst.
  const size_t stride = 1 + static_cast<size_t>(real(of_data.size()) /
                                                (4 * samples_per_second(time_per_lookup_) * std::max(elapsed, 1.0)));
  ReaderFinder finder(btrfs, survey->pool.filesystem, leaves_, mounted_);
  const Seconds began = uptime();
  size_t lookups = 0;
  double weight = 0;
  for (size_t index = 0; index < of_data.size(); ++index) {
    const auto& [read, address] = of_data[index];
    weight += read.weight;
    if ((of_data.size() - 1 - index) % stride != 0 || uptime() - began >= 1) continue;
    ++lookups;
    const auto holders = finder.find(address, read.process);
    if (holders.empty()) {
      of_unknown_files_ += std::exchange(weight, 0);
      continue;
    }
    note_sharers(holders);
    const auto& [file, part] = holders.front();
    const Bytes offset = part.offset + (part.compressed ? 0 : address - part.address - part.skipped);
    visit({file, offset, read.length, std::exchange(weight, 0), read.time},
          is_hdd(survey->members[place_of(read.devid, survey->members)]));
  }
  of_unknown_files_ += weight;
  if (lookups > 0) time_per_lookup_ += ((uptime() - began) / real(lookups) - time_per_lookup_) / 4;
}

}  // namespace tierd
