#include "host/read_trace.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/mount.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include <atomic>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "btrfs/tree_search.hpp"

namespace tierd {
namespace {

constexpr Bytes kSector = 512;
constexpr size_t kRingBytes = 64 * KiB;  // some seconds of samples
constexpr Seconds kRevivalInterval = 5;
constexpr const char* kFormat = "events/block/block_bio_queue/format";

size_t ring_mapping() { return kRingBytes + static_cast<size_t>(getpagesize()); }

// Only systemd mounts tracefs by itself. Elsewhere a mount that is attached nowhere does as well.
std::string tracepoint_format() {
  if (auto text = read_file(std::string("/sys/kernel/tracing/") + kFormat)) return *text;
  const Fd context(static_cast<int>(syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC)));
  if (!context && errno == ENODEV) throw Error("this kernel was built without tracing (CONFIG_FTRACE)");
  const bool made = context && syscall(SYS_fsconfig, context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) == 0;
  const Fd root(made ? static_cast<int>(syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, 0)) : -1);
  if (!root) fail_with_errno("tracefs is not mounted at /sys/kernel/tracing, and cannot be mounted here");
  if (auto text = read_file(fmt::format("/proc/self/fd/{}/{}", root.get(), kFormat))) return *text;
  fail_with_errno("cannot find the tracepoint block_bio_queue");
}

// As in "ID: 2183" or "field:sector_t sector;\toffset:16;".
uint64_t number_after(const std::string& format, const std::string& key) {
  const size_t at = format.find(key);
  if (at == std::string::npos) throw Error("the tracepoint block_bio_queue has a format that tierd does not know");
  return std::stoull(format.substr(at + key.size()));
}

// Of an array, as in "field:char comm[16];\toffset:36;".
size_t offset_of_text(const std::string& format, const std::string& field) {
  return number_after(format.substr(std::min(format.find(" " + field + "["), format.size())), "offset:");
}

struct EventCount {
  uint64_t reads = 0;
  uint64_t nanoseconds_enabled = 0;
};

EventCount count_of(const Fd& event) {
  EventCount count;
  return read(event.get(), &count, sizeof count) == sizeof count ? count : EventCount{};
}

}  // namespace

ReadTrace::ReadTrace(const std::vector<MemberDevice>& members) {
  for (const MemberDevice& member : members) {
    if (!member.block) continue;
    const std::string folder = "/sys/class/block/" + member.block->name;
    const auto start = read_number(folder + "/start");
    const auto numbers = split(read_line(folder + (start ? "/../dev" : "/dev")), ':');
    // In the kernel's own form.
    const auto disk = static_cast<uint32_t>(parse_number(numbers.front()).value_or(0) << 20U |
                                            parse_number(numbers.back()).value_or(0));
    sources_.push_back({member.id, disk, start.value_or(0) * kSector, capacity_of(member.block->name)});
  }
  const std::string format = tracepoint_format();
  device_at_ = number_after(format, " dev;\toffset:");
  sector_at_ = number_after(format, " sector;\toffset:");
  sectors_at_ = number_after(format, " nr_sector;\toffset:");
  flags_at_ = offset_of_text(format, "rwbs");
  command_at_ = offset_of_text(format, "comm");
  tracepoint_ = number_after(format, "ID:");
  // `btrfs` reads for a scrub, a balance or a send.
  filter_ = "(" + join(sources_, " || ", [](const Source& source) { return "dev == " + std::to_string(source.disk); }) +
            R"() && rwbs ~ "R*" && comm != "tierd" && comm != "btrfs")";
  revive_rings();
}

std::optional<ReadTrace::Ring> ReadTrace::open_ring(int processor) const {
  perf_event_attr settings{.type = PERF_TYPE_TRACEPOINT, .size = sizeof settings, .config = tracepoint_};
  settings.sample_period = period_;
  settings.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW;
  settings.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
  settings.disabled = settings.use_clockid = 1;
  settings.clockid = CLOCK_MONOTONIC;
  Fd event(static_cast<int>(syscall(SYS_perf_event_open, &settings, -1, processor, -1, PERF_FLAG_FD_CLOEXEC)));
  if (!event && errno == ENODEV) return std::nullopt;  // it is offline
  if (!event) fail_with_errno("the kernel refuses to sample the tracepoint block_bio_queue");
  void* memory = mmap(nullptr, ring_mapping(), PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
  if (memory == MAP_FAILED) fail_with_errno("cannot map the buffer for traced reads");
  Ring ring{std::move(event), {memory, [](void* start) { munmap(start, ring_mapping()); }}};
  if (ioctl(ring.event.get(), PERF_EVENT_IOC_SET_FILTER, filter_.c_str()) != 0 ||
      ioctl(ring.event.get(), PERF_EVENT_IOC_ENABLE, 0) != 0)
    fail_with_errno("cannot start tracing reads");
  return ring;
}

// When a processor goes offline, as in a suspend, perf_event_exit_cpu ends its event for good. Only its clock shows
// that.
void ReadTrace::revive_rings() {
  next_revival_ = uptime() + kRevivalInterval;
  const auto is_alive = [](const Ring& ring) {
    const uint64_t first = count_of(ring.event).nanoseconds_enabled;
    return count_of(ring.event).nanoseconds_enabled > first;
  };
  for (int processor = 0, all = get_nprocs_conf(); processor < all; ++processor) {
    if (const auto old = rings_.find(processor); old != rings_.end() && is_alive(old->second)) continue;
    if (auto ring = open_ring(processor)) rings_.insert_or_assign(processor, std::move(*ring));
  }
}

void ReadTrace::set_period(uint64_t period) {
  if (std::exchange(period_, period) == period) return;
  for (const auto& [processor, ring] : rings_) ioctl(ring.event.get(), PERF_EVENT_IOC_PERIOD, &period_);
}

std::optional<TracedRead> ReadTrace::read_in(std::string_view sample) const {
  sample.remove_prefix(sizeof(perf_event_header));
  const auto process = item_at<uint32_t>(sample);
  const auto nanoseconds = item_at<uint64_t>(sample, sizeof(uint64_t));
  const std::string_view fields = sample.substr(2 * sizeof(uint64_t) + sizeof(uint32_t));
  const Bytes offset = item_at<uint64_t>(fields, sector_at_) * kSector;
  for (const Source& source : sources_) {
    if (source.disk != item_at<uint32_t>(fields, device_at_) || offset - source.start >= source.size) continue;
    return TracedRead{
        .devid = source.devid,
        .offset = offset - source.start,
        .length = item_at<uint32_t>(fields, sectors_at_) * kSector,
        .time = real(nanoseconds) / 1e9,
        .process = process,
        .by_worker = fields.substr(command_at_).starts_with("kworker/") && !fields.substr(flags_at_).starts_with("RA")};
  }
  return std::nullopt;
}

void ReadTrace::drain_ring(Ring& ring, std::vector<TracedRead>& reads) const {
  auto& control = *static_cast<perf_event_mmap_page*>(ring.memory.get());
  const uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
  const std::string_view data(static_cast<const char*>(ring.memory.get()) + control.data_offset, kRingBytes);
  std::string records(data.substr(control.data_tail % kRingBytes, head - control.data_tail));
  records += data.substr(0, head - control.data_tail - records.size());
  std::atomic_ref(control.data_tail).store(head, std::memory_order_release);

  const size_t first = reads.size();
  double samples = 0;
  for (std::string_view rest = records; !rest.empty();) {
    const auto header = item_at<perf_event_header>(rest);
    if (header.type == PERF_RECORD_SAMPLE) {
      ++samples;
      if (const auto read = read_in(rest.substr(0, header.size))) reads.push_back(*read);
    }
    rest.remove_prefix(header.size);
  }
  if (samples == 0) return;
  // The period is no weight: __perf_event_period makes the next read a sample, and a full ring drops samples.
  const double weight = std::max(1.0, (real(count_of(ring.event).reads) - ring.weighed) / samples);
  ring.weighed += weight * samples;
  for (size_t index = first; index < reads.size(); ++index) reads[index].weight = weight;
}

std::vector<TracedRead> ReadTrace::drain() {
  std::vector<TracedRead> reads;
  for (auto& [processor, ring] : rings_) drain_ring(ring, reads);
  try {
    if (uptime() >= next_revival_) revive_rings();
  } catch (const Error&) {
    // The other processors still give samples, and it is tried again.
  }
  std::ranges::sort(reads, {}, &TracedRead::time);
  const Seconds to_wall_time = wall_time() - read_clock(CLOCK_MONOTONIC);
  for (TracedRead& read : reads) read.time += to_wall_time;
  return reads;
}

}  // namespace tierd
