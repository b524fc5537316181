#include "simulator.hpp"

#include <cmath>

#include "policies/reads/tunables.hpp"

namespace tierd {
namespace {

void add_time(uint32_t& milliseconds, Seconds& fraction, Seconds time) {
  fraction += time * 1000;
  const auto whole = static_cast<uint32_t>(fraction);
  milliseconds += whole;
  fraction -= whole;
}

}  // namespace

Simulator::Simulator(const std::vector<SimulatedDisk>& disks, std::vector<Mirror> mirrors, uint64_t seed)
    : random_(seed), mirrors_(std::move(mirrors)) {
  for (const SimulatedDisk& model : disks) {
    disks_.push_back({model});
    health_.try_emplace(disks_.size(), model.device_class, Baseline{});
  }
  next_tick_ = chance();
}

void Simulator::fix_policy(const ReadPolicy& policy) {
  offered.current = policy;
  steering_ = false;
}

void Simulator::suspend(Seconds duration) {
  now_ += duration;
  next_tick_ = now_;
}

size_t Simulator::count(const std::string& kind, Seconds from, Seconds to) const {
  return static_cast<size_t>(std::ranges::count_if(
      log, [&](const Logged& entry) { return entry.event.kind == kind && entry.time >= from && entry.time < to; }));
}

double Simulator::run(const Workload& workload, Seconds duration) {
  workload_ = workload;
  ++run_;
  done_.assign(workload.readers, 0);
  for (size_t reader = 0; reader < workload.readers; ++reader) issue(reader);
  for (const Seconds end = now_ + duration; now_ < end;) {
    const Seconds next = pending_.empty() ? end : std::min(end, pending_.top().due);
    now_ = std::max(now_, std::min(next, next_tick_));
    if (next_tick_ <= next) {
      tick();
    } else if (next < end) {
      const Request request = pending_.top();
      pending_.pop();
      complete(request);
    }
  }
  return done_.empty() ? 0 : real(std::ranges::min(done_)) / duration;
}

size_t Simulator::route(size_t reader) {
  auto mirror = mirrors_.begin();
  for (double left = chance(); left > mirror->weight && mirror + 1 != mirrors_.end(); ++mirror) left -= mirror->weight;
  const auto& copies = mirror->copies;
  const ReadPolicy& policy = offered.current;
  bytes_read_ += workload_.size;
  if (policy.mode[0] == 'p') return copies[reader * workload_.thread_stride % copies.size()] - 1;
  if (policy.mode[0] == 'r') return copies[bytes_read_ / policy.value.value_or(1) % copies.size()] - 1;
  if (policy.follows_queues())
    return std::ranges::min(copies, {}, [&](DevId id) { return counters(id).in_flight; }) - 1;
  return (std::ranges::count(copies, policy.value) > 0 ? policy.value.value_or(1) : copies.front()) - 1;
}

void Simulator::issue(size_t reader) {
  const bool write = workload_.writes > 0 && chance() < workload_.writes;
  submit({0, now_, reader, route(reader), run_, write ? MiB : workload_.size, write});
}

void Simulator::account_busy(Disk& disk) {
  if (disk.counters.in_flight == 0 && now_ - disk.last_change > disk.model.sleeps_after) return;
  if (disk.counters.in_flight > 0)
    add_time(disk.counters.busy_milliseconds, disk.fractions[2], now_ - disk.last_change);
  disk.last_change = now_;
}

void Simulator::submit(const Request& request) {
  Disk& disk = disks_[request.disk];
  if (disk.counters.in_flight == 0) {
    if (now_ - disk.last_change > disk.model.sleeps_after) disk.awake_at = now_ + disk.model.spin_up;
    disk.last_change = now_;
  }
  account_busy(disk);
  ++disk.counters.in_flight;
  disk.counters.reads_in_flight += request.write ? 0 : 1;
  disk.queue.push_back(request);
  serve(disk);
}

void Simulator::serve(Disk& disk) {
  for (const SimulatedDisk& model = disk.model; disk.serving < model.slots && !disk.queue.empty(); ++disk.serving) {
    Request request = disk.queue.front();
    disk.queue.pop_front();
    const bool hit =
        model.device_class == DeviceClass::hdd && request.reader != kProbe && chance() < workload_.cache_hits;
    Seconds time = (hit ? 0.0002 : model.latency * (0.5 + chance())) + real(request.size) / model.bytes_per_second;
    if (model.hiccups > 0 && chance() < model.hiccups) time += chance();
    request.due = std::max({now_, disk.awake_at, model.stalled_until}) + time;
    pending_.push(request);
  }
}

void Simulator::complete(const Request& request) {
  const bool current = request.run == run_ && request.reader != kProbe;
  if (request.disk == kProbe) {
    if (current) issue(request.reader);
    return;
  }
  Disk& disk = disks_[request.disk];
  account_busy(disk);
  RequestCounters& kind = request.write ? disk.counters.others : disk.counters.reads;
  ++kind.count;
  kind.sectors += request.size / 512;
  add_time(kind.milliseconds, disk.fractions.at(request.write ? 1 : 0), now_ - request.issued);
  --disk.counters.in_flight;
  disk.counters.reads_in_flight -= request.write ? 0 : 1;
  --disk.serving;
  serve(disk);
  if (!current) return;
  ++done_[request.reader];
  if (workload_.think_time == 0) return issue(request.reader);
  if (next_burst_ <= now_) next_burst_ = now_ - workload_.think_time * std::log(1 - chance());
  pending_.push({next_burst_, now_, request.reader, kProbe, run_});
}

void Simulator::tick() {
  bool close_watch = false;
  for (auto& [id, watch] : health_) {
    if (counters(id).in_flight > 0) account_busy(disks_[id - 1]);
    watch.take({.own = counters(id)}, now_, 5);
  }
  for (const Event& event : judge_all(health_)) log.push_back({now_, event});
  for (const auto& entry : health_) close_watch |= entry.second.needs_close_watch();
  next_tick_ = now_ + (close_watch ? tunables::kCloseWatchInterval : 1);
  load_.observe(health_, now_);
  if (!steering_) return;
  const ReadInputs inputs{health_, load_, mirrors_, offered, now_};
  if (const auto chosen = chooser_.decide(inputs)) {
    offered.current = chosen->to;
    load_.restart();
    log.push_back({now_, chosen->event});
  }
  for (const DevId id : probes_.due(inputs)) {
    load_.note_probe(id);
    submit({0, now_, kProbe, id - 1, run_, 4 * KiB, false});
  }
}

}  // namespace tierd
