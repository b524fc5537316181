#include "btrfs/sysfs.hpp"

#include <sys/stat.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstring>

#include "base/files.hpp"
#include "base/text.hpp"

namespace tierd {

std::string Sysfs::device_path(DevId id, const std::string& file) const {
  return path("devinfo/" + std::to_string(id) + "/" + file);
}

std::string Sysfs::label() const {
  std::string label = read_file(path("label")).value_or("");
  if (label.ends_with('\n')) label.pop_back();
  return label;
}

uint64_t Sysfs::instance() const {
  struct stat status {};
  return stat(path("allocation").c_str(), &status) == 0 ? status.st_ino : 0;
}

std::optional<uint64_t> Sysfs::generation() const { return read_number(path("generation")); }

std::string Sysfs::exclusive_operation() const {
  const std::string operation = read_line(path("exclusive_operation"));
  return operation == "none" ? "" : operation;
}

std::optional<Bytes> Sysfs::figure(Kind kind, const char* file) const {
  return read_number(path("allocation/" + name(kind) + "/" + file));
}

Bytes Sysfs::allocated(Kind kind) const { return figure(kind, "total_bytes").value_or(0); }

Bytes Sysfs::used(Kind kind) const { return figure(kind, "bytes_used").value_or(0); }

bool Sysfs::uses(Kind kind, Profile profile) const {
  return exists(path("allocation/" + name(kind) + "/" + name(profile)));
}

SpaceInfo Sysfs::space(Kind kind) const {
  const Bytes in_use = used(kind);
  const Bytes promised = figure(kind, "bytes_reserved").value_or(0) + figure(kind, "bytes_may_use").value_or(0);
  return {allocated(kind), in_use + promised, in_use};
}

Bytes Sysfs::writable_room(Kind kind) const {
  Bytes taken = 0;
  for (const char* file : {"bytes_reserved", "bytes_used", "bytes_pinned", "bytes_readonly"})
    taken += figure(kind, file).value_or(0);
  return minus_or_zero(allocated(kind), taken);
}

Profile Sysfs::profile(Kind kind) const {
  Profile best = Profile::single;
  for (const std::string& entry : list_directory(path("allocation/" + name(kind)))) {
    const auto profile = from_name<Profile>(entry);
    if (profile && redundancy(*profile) >= redundancy(best)) best = *profile;
  }
  return best;
}

Bytes Sysfs::chunk_size(Kind kind, Bytes filesystem_size) const {
  const PerKind<Bytes> before_6_0{{10 * GiB, filesystem_size > 50 * GiB ? GiB : 256 * MiB, 32 * MiB}};
  return figure(kind, "chunk_size").value_or(before_6_0[kind]);
}

Bytes Sysfs::sector_size() const { return read_number(path("sectorsize")).value_or(4 * KiB); }

Bytes Sysfs::node_size() const { return read_number(path("nodesize")).value_or(4 * KiB); }

bool Sysfs::has_size_classes() const { return exists(path("allocation/data/size_classes")); }

std::vector<DevId> Sysfs::devids() const {
  std::vector<DevId> ids;
  for (const std::string& entry : list_directory(path("devinfo"))) {
    // Devid 0 is the target of a replace that has not finished.
    if (const DevId id = parse_number(entry).value_or(0); id != 0) ids.push_back(id);
  }
  std::ranges::sort(ids);
  return ids;
}

bool Sysfs::missing(DevId id) const { return read_line(device_path(id, "missing")) != "0"; }

std::optional<ErrorCounts> Sysfs::errors(DevId id) const {
  const auto fields = words(read_line(device_path(id, "error_stats")));
  if (fields.empty()) return std::nullopt;
  ErrorCounts counts;
  for (size_t index = 0; index + 1 < fields.size(); index += 2) {
    const uint64_t count = parse_number(fields[index + 1]).value_or(0);
    counts.all += count;
    if (fields[index] == "write_errs" || fields[index] == "flush_errs") counts.of_writes += count;
  }
  return counts;
}

OfferedPolicies Sysfs::read_policies() const {
  return parse_offered_policies(read_file(path("read_policy")).value_or("[pid]"));
}

std::string kernel_release() {
  utsname system{};
  uname(&system);
  return system.release;
}

std::string kernel_build() {
  utsname system{};
  uname(&system);
  return std::string(system.release) + " " + system.version;
}

bool kernel_older_than(int major, int minor) {
  return strverscmp(kernel_release().c_str(), (std::to_string(major) + "." + std::to_string(minor)).c_str()) < 0;
}

}  // namespace tierd
