// One filesystem's folder in /sys/fs/btrfs. Reading it costs no disk I/O and holds no mount busy.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policies/reads/read_policy.hpp"

namespace tierd {

struct SpaceInfo {
  Bytes total = 0;
  Bytes claimed = 0;  // used, or promised to writers
  Bytes used = 0;
};

struct ErrorCounts {
  uint64_t all = 0;
  uint64_t of_writes = 0;  // and flushes
};

class Sysfs {
 public:
  static constexpr const char* kRoot = "/sys/fs/btrfs";

  explicit Sysfs(const std::string& uuid) : directory_(std::string(kRoot) + "/" + uuid) {}

  std::string path(const std::string& file) const { return directory_ + "/" + file; }
  std::string device_path(DevId id, const std::string& file) const;

  std::string label() const;
  uint64_t instance() const;
  std::optional<uint64_t> generation() const;
  std::string exclusive_operation() const;  // empty when there is none
  Bytes allocated(Kind kind) const;
  Bytes used(Kind kind) const;
  bool uses(Kind kind, Profile profile) const;
  SpaceInfo space(Kind kind) const;
  // What new blocks can still take, which leaves out a chunk that is being moved.
  Bytes writable_room(Kind kind) const;
  Profile profile(Kind kind) const;  // of several, the most redundant
  Bytes chunk_size(Kind kind, Bytes filesystem_size) const;

  Bytes sector_size() const;
  Bytes node_size() const;
  bool has_size_classes() const;  // from 6.3

  std::vector<DevId> devids() const;
  bool missing(DevId id) const;
  std::optional<ErrorCounts> errors(DevId id) const;  // from 5.14
  OfferedPolicies read_policies() const;

 private:
  std::optional<Bytes> figure(Kind kind, const char* file) const;

  std::string directory_;
};

std::string kernel_release();
std::string kernel_build();  // differs between two builds of one release
bool kernel_older_than(int major, int minor);

}  // namespace tierd
