#include "btrfs/disk_stats.hpp"

#include <fcntl.h>

#include <charconv>

#include "base/files.hpp"
#include "base/text.hpp"

namespace tierd {
namespace {

std::string block_file(const std::string& name, const char* file) { return "/sys/class/block/" + name + "/" + file; }

}  // namespace

std::optional<DiskCounters> parse_block_stat(std::string_view text) {
  std::array<uint64_t, 17> field{};
  size_t count = 0;
  for (const char* at = text.begin(); count < field.size(); ++count) {
    while (at != text.end() && *at == ' ') ++at;
    const auto [stop, error] = std::from_chars(at, text.end(), field.at(count));
    if (error != std::errc{}) break;
    at = stop;
  }
  if (count < 11) return std::nullopt;
  return DiskCounters{
      .reads = {field[0], field[2], static_cast<uint32_t>(field[3])},
      .others = {field[4] + field[11] + field[15], field[6], static_cast<uint32_t>(field[7] + field[14] + field[16])},
      .busy_milliseconds = static_cast<uint32_t>(field[9]),
      .in_flight = field[8]};
}

std::optional<DiskCounters> DiskStats::StatFile::read() {
  if (name.empty()) return std::nullopt;
  std::array<char, 400> text{};
  const auto read_text = [&] { return file ? pread(file.get(), text.data(), text.size(), 0) : 0; };
  ssize_t length = read_text();
  if (length <= 0) {
    // The node may have been made anew under the same name.
    file = Fd(open(block_file(name, "stat").c_str(), O_RDONLY | O_CLOEXEC));
    length = read_text();
  }
  return length > 0 ? parse_block_stat({text.data(), static_cast<size_t>(length)}) : std::nullopt;
}

DiskStats::DiskStats(const std::string& uuid, const MemberDevice& member)
    : sysfs_(uuid), id_(member.id), missing_(member.missing), vanished_(member.missing && !member.path.empty()) {
  if (!member.block) return;
  own_.name = member.block->name;
  const auto& disks = member.block->disks;
  if (disks.size() == 1 && disks.front().name != own_.name) beneath_.name = disks.front().name;
}

Reading DiskStats::read() {
  Reading reading{.own = own_.read(), .beneath = beneath_.read()};
  const uint64_t requests = reading.own ? reading.own->reads.count + reading.own->others.count : 0;
  // Nothing else changes on a disk that does nothing.
  if (std::exchange(requests_, requests) != requests || !reading.own) {
    missing_ = sysfs_.missing(id_) || (!reading.own && !own_.name.empty());
    if (const auto counts = missing_ ? std::nullopt : sysfs_.errors(id_)) reading.errors = counts->all;
  }
  // A device that was removed on purpose is no longer a member, and the next survey drops it.
  if (missing_ && !exists(sysfs_.device_path(id_, ""))) return {};
  reading.missing = missing_ || vanished_ || (!beneath_.name.empty() && !reading.beneath);
  if (reading.own && reading.own->in_flight > 0) {
    const auto by_direction = words(read_line(block_file(own_.name, "inflight")));
    reading.own->reads_in_flight =
        by_direction.empty() ? reading.own->in_flight : parse_number(by_direction[0]).value_or(0);
  }
  return reading;
}

std::optional<Seconds> mean_read_latency(const BlockDevice& device) {
  constexpr uint64_t kEnoughReads = 20;
  const auto reads = parse_block_stat(read_line(block_file(device.name, "stat"))).value_or(DiskCounters{}).reads;
  return reads.count >= kEnoughReads ? std::optional(reads.milliseconds / 1000.0 / real(reads.count)) : std::nullopt;
}

Fd open_for_direct_reads(const BlockDevice& device, const std::string& path) {
  const std::string node = device_number(path) == device.number ? path : "/dev/" + device.name;
  return Fd(device_number(node) == device.number ? open(node.c_str(), O_RDONLY | O_DIRECT | O_CLOEXEC) : -1);
}

void read_one_block(const BlockDevice& device, const std::string& path, Bytes offset) {
  alignas(4 * KiB) std::array<char, 4 * KiB> block{};
  const Fd file = open_for_direct_reads(device, path);
  // The result shows in the statistics.
  std::ignore = pread(file.get(), block.data(), block.size(), static_cast<off_t>(round_down(offset, block.size())));
}

}  // namespace tierd
