// An open filesystem, and the ioctls on it that are not tree searches. Holding one keeps the mount busy.
#pragma once

#include <optional>
#include <string>

#include "base/error.hpp"
#include "btrfs/mounts.hpp"
#include "policies/planner/blockers.hpp"

namespace tierd {

// Another balance, resize, replace, add or remove is running.
class Busy : public Error {
 public:
  Busy() : Error("another exclusive operation holds the filesystem") {}
};

struct DeviceInfo {
  DevId id = 0;
  std::string uuid;
  std::string path;
  Bytes size = 0;
  Bytes allocated = 0;
};

class Btrfs {
 public:
  explicit Btrfs(const Filesystem& filesystem);

  int fd() const { return root_.get(); }
  const std::string& uuid() const { return uuid_; }
  dev_t number() const { return number_; }
  const MountOptions& options() const { return options_; }

  std::optional<DeviceInfo> device(DevId id) const;
  // Both as `df` shows them.
  Bytes free_space() const;
  Bytes size() const;
  void read_features(Conditions& conditions) const;
  bool has_block_group_tree() const;

  void resize(DevId id, Bytes size) const;
  bool try_resize(DevId id, Bytes size) const;  // false if the disk is smaller than that
  // Returns 0 or an errno, which is EINPROGRESS if another exclusive operation runs.
  int balance_chunk(Bytes start, Kind kind) const noexcept;
  // The chunk that a running or paused balance is confined to, if it is confined to one as tierd's are.
  std::optional<Bytes> chunk_being_balanced() const;
  void cancel_balance() const;
  void cancel_device_removal() const;
  void commit() const;

 private:
  Fd root_;
  std::string uuid_;
  dev_t number_;
  MountOptions options_;
};

std::string uuid_text(const uint8_t* bytes);
std::optional<std::string> filesystem_uuid(int fd);

}  // namespace tierd
