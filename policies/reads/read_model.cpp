#include "policies/reads/read_model.hpp"

#include <algorithm>
#include <numeric>

#include "policies/reads/tunables.hpp"

namespace tierd {
namespace {

constexpr int kFittingRounds = 12;
constexpr int kSolvingRounds = 30;
// The kernel's own figure for `queue-adaptive`.
constexpr double kVetoRatio = 4;
// On an uneven mirror, `queue` starves whoever it sends to the slow disk, and `queue-adaptive` notices late.
constexpr double kQueueOnUnevenMirror = 0.6;
constexpr double kAdaptiveOnUnevenMirror = 0.8;

}  // namespace

ReadModel::ReadModel(std::vector<ModelDisk> disks, const std::vector<Mirror>& mirrors, ReadPolicy current)
    : disks_(std::move(disks)), current_(std::move(current)) {
  for (const Mirror& mirror : mirrors) {
    Group group{.weight = mirror.weight};
    for (const DevId id : mirror.copies) {
      const auto disk = std::ranges::find(disks_, id, &ModelDisk::id);
      if (disk != disks_.end()) group.copies.push_back(static_cast<size_t>(disk - disks_.begin()));
    }
    widest_ = std::max(widest_, group.copies.size());
    if (!group.copies.empty()) groups_.push_back(std::move(group));
  }
  for (const ModelDisk& disk : disks_) readers_ += disk.waiting;
  readers_ = std::max(readers_, 1.0);
  fit_weights();
}

double ReadModel::share_within(const Group& group, size_t copy, const ReadPolicy& policy,
                               std::optional<size_t> thread) const {
  const auto& copies = group.copies;
  if (policy.mode == "pid" && thread) return copy == *thread % copies.size() ? 1 : 0;
  if (policy.mode == "devid") {
    const auto preferred = std::ranges::find_if(copies, [&](size_t disk) { return disks_[disk].id == policy.value; });
    return copies[copy] == (preferred == copies.end() ? copies.front() : *preferred) ? 1 : 0;
  }
  if (!policy.follows_queues()) return 1 / real(copies.size());

  Seconds best = disks_[copies.front()].latency;
  for (const size_t disk : copies) best = std::min(best, disks_[disk].latency);
  // Equal queues give each disk reads in proportion to its speed. A lone reader always finds them equal.
  const auto pull = [&](size_t disk) {
    if (policy.mode == "queue-adaptive" && disks_[disk].latency > kVetoRatio * best) return 0.0;
    return readers_ < 2 ? 1 : best / disks_[disk].latency;
  };
  double total = 0;
  for (const size_t disk : copies) total += pull(disk);
  return pull(copies[copy]) / total;
}

ReadModel::Shares ReadModel::shares(const ReadPolicy& policy, std::optional<size_t> thread) const {
  Shares result(disks_.size());
  for (const Group& group : groups_) {
    for (size_t copy = 0; copy < group.copies.size(); ++copy) {
      result[group.copies[copy]] += group.weight * share_within(group, copy, policy, thread);
    }
  }
  return result;
}

// Expectation maximisation: each disk's reads are credited to the mirrors that would have sent them there.
void ReadModel::fit_weights() {
  // The kernel's queue policies go by latencies of their own, so nothing is assumed about their choices.
  const ReadPolicy seen = current_.follows_queues() ? ReadPolicy{} : current_;
  for (int round = 0; round < kFittingRounds; ++round) {
    const Shares predicted = shares(seen);
    double total = 0;
    for (Group& group : groups_) {
      double credit = 1e-6;
      for (size_t copy = 0; copy < group.copies.size(); ++copy) {
        const size_t disk = group.copies[copy];
        if (predicted[disk] > 0)
          credit += share_within(group, copy, seen, std::nullopt) * disks_[disk].reads / predicted[disk];
      }
      total += group.weight *= credit;
    }
    for (Group& group : groups_) group.weight /= total;
  }
}

// Each reader keeps one read in flight. A disk's latency grows once it has more reads than slots.
double ReadModel::solve(const std::vector<Shares>& classes, const std::vector<double>& populations) const {
  std::vector<Seconds> latency(disks_.size());
  std::vector<double> waiting(disks_.size());
  std::ranges::transform(disks_, latency.begin(), &ModelDisk::latency);
  Seconds slowest = 0;
  for (int round = 0; round < kSolvingRounds; ++round) {
    std::ranges::fill(waiting, 0);
    slowest = 0;
    for (size_t kind = 0; kind < classes.size(); ++kind) {
      const Seconds per_read = std::inner_product(latency.begin(), latency.end(), classes[kind].begin(), 0.0);
      if (populations[kind] == 0 || per_read == 0) continue;
      slowest = std::max(slowest, per_read);
      for (size_t disk = 0; disk < disks_.size(); ++disk) {
        waiting[disk] += populations[kind] * classes[kind][disk] * latency[disk] / per_read;
      }
    }
    for (size_t disk = 0; disk < disks_.size(); ++disk) {
      latency[disk] = disks_[disk].latency * std::max(1.0, waiting[disk] / disks_[disk].slots);
    }
  }
  return slowest > 0 ? 1 / slowest : 0;
}

double ReadModel::rate_under_pid(bool as_observed) const {
  std::vector<Shares> classes;
  classes.reserve(widest_);
  for (size_t thread = 0; thread < widest_; ++thread) classes.push_back(shares({}, thread));
  std::vector<double> populations(widest_, as_observed ? 0 : readers_ / real(widest_));
  for (size_t disk = 0; as_observed && disk < disks_.size(); ++disk) {
    double all = 1e-9;
    for (const Shares& reader : classes) all += reader[disk];
    for (size_t thread = 0; thread < widest_; ++thread)
      populations[thread] += disks_[disk].waiting * classes[thread][disk] / all;
  }
  const double most = std::ranges::max(populations);
  for (double& population : populations) population = population < most / 20 ? 0 : population;
  return solve(classes, populations);
}

bool ReadModel::is_uneven(const Group& group) const {
  const auto [best, worst] = std::ranges::minmax(group.copies, {}, [&](size_t disk) { return disks_[disk].latency; });
  return disks_[worst].latency > tunables::kAlike * disks_[best].latency;
}

double ReadModel::slowest_rate(const ReadPolicy& policy) const {
  if (policy.mode == "pid") return std::min(rate_under_pid(false), rate_under_pid(policy == current_ && readers_ > 1));
  const double rate = solve({shares(policy)}, {readers_});
  if (!policy.follows_queues()) return rate;
  double uneven = 0;
  for (const Group& group : groups_) uneven += is_uneven(group) ? group.weight : 0;
  return rate * (1 - uneven * (1 - (policy.mode == "queue" ? kQueueOnUnevenMirror : kAdaptiveOnUnevenMirror)));
}

double ReadModel::present_rate() const {
  if (current_.mode == "pid") return rate_under_pid(true);
  if (!current_.follows_queues()) return slowest_rate(current_);
  Shares observed(disks_.size());
  double total = 1e-9;
  for (const ModelDisk& disk : disks_) total += disk.reads;
  std::ranges::transform(disks_, observed.begin(), [&](const ModelDisk& disk) { return disk.reads / total; });
  return solve({observed}, {readers_});
}

double ReadModel::share_of(DevId id, const ReadPolicy& policy) const {
  const auto disk = std::ranges::find(disks_, id, &ModelDisk::id);
  return disk == disks_.end() ? 0 : shares(policy)[static_cast<size_t>(disk - disks_.begin())];
}

}  // namespace tierd
