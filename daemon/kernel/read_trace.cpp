#include "kernel/read_trace.hpp"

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
#include "kernel/tree_search.hpp"

namespace tierd {
namespace {

constexpr Bytes kSector = 512;
constexpr size_t kRingBytes = 64 * KiB;  // some seconds of samples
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
  // `btrfs` reads for a scrub, a balance or a send.
  const std::string filter =
      "(" + join(sources_, " || ", [](const Source& source) { return "dev == " + std::to_string(source.disk); }) +
      R"() && rwbs ~ "R*" && comm != "tierd" && comm != "btrfs")";

  perf_event_attr settings{
      .type = PERF_TYPE_TRACEPOINT, .size = sizeof settings, .config = number_after(format, "ID:")};
  settings.sample_period = period_;
  settings.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW;
  settings.disabled = settings.use_clockid = 1;
  settings.clockid = CLOCK_MONOTONIC;
  for (int processor = 0; processor < get_nprocs_conf(); ++processor) {
    Fd event(static_cast<int>(syscall(SYS_perf_event_open, &settings, -1, processor, -1, PERF_FLAG_FD_CLOEXEC)));
    if (!event && errno == ENODEV) continue;  // it is offline
    if (!event) fail_with_errno("the kernel refuses to sample the tracepoint block_bio_queue");
    void* memory = mmap(nullptr, ring_mapping(), PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
    if (memory == MAP_FAILED) fail_with_errno("cannot map the buffer for traced reads");
    const Ring& ring =
        rings_.emplace_back(Ring{std::move(event), {memory, [](void* start) { munmap(start, ring_mapping()); }}});
    if (ioctl(ring.event.get(), PERF_EVENT_IOC_SET_FILTER, filter.c_str()) != 0 ||
        ioctl(ring.event.get(), PERF_EVENT_IOC_ENABLE, 0) != 0)
      fail_with_errno("cannot start tracing reads");
  }
}

void ReadTrace::set_period(uint64_t period) {
  if (std::exchange(period_, period) == period) return;
  for (const Ring& ring : rings_) ioctl(ring.event.get(), PERF_EVENT_IOC_PERIOD, &period_);
}

std::optional<TracedRead> ReadTrace::read_in(std::string_view sample) const {
  const auto nanoseconds = item_at<uint64_t>(sample, sizeof(perf_event_header));
  const std::string_view fields = sample.substr(sizeof(perf_event_header) + sizeof nanoseconds + sizeof(uint32_t));
  const Bytes offset = item_at<uint64_t>(fields, sector_at_) * kSector;
  for (const Source& source : sources_) {
    if (source.disk == item_at<uint32_t>(fields, device_at_) && offset - source.start < source.size)
      return TracedRead{source.devid, offset - source.start, item_at<uint32_t>(fields, sectors_at_) * kSector,
                        real(nanoseconds) / 1e9};
  }
  return std::nullopt;
}

std::vector<TracedRead> ReadTrace::drain() {
  std::vector<TracedRead> reads;
  for (const Ring& ring : rings_) {
    auto& control = *static_cast<perf_event_mmap_page*>(ring.memory.get());
    const uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
    const std::string_view data(static_cast<const char*>(ring.memory.get()) + control.data_offset, kRingBytes);
    std::string records(data.substr(control.data_tail % kRingBytes, head - control.data_tail));
    records += data.substr(0, head - control.data_tail - records.size());
    std::atomic_ref(control.data_tail).store(head, std::memory_order_release);

    for (std::string_view rest = records; !rest.empty();) {
      const auto header = item_at<perf_event_header>(rest);
      if (const auto read = header.type == PERF_RECORD_SAMPLE ? read_in(rest.substr(0, header.size)) : std::nullopt)
        reads.push_back(*read);
      rest.remove_prefix(header.size);
    }
  }
  std::ranges::sort(reads, {}, &TracedRead::time);
  const Seconds to_wall_time = wall_time() - read_clock(CLOCK_MONOTONIC);
  for (TracedRead& read : reads) read.time += to_wall_time;
  return reads;
}

}  // namespace tierd
