// Two devices that can be resized and hinted, and an exclusive operation that may be in the way.
#pragma once

#include <gtest/gtest.h>

#include "fakes.hpp"
#include "levers/fence_lifter.hpp"

namespace tierd {

inline constexpr Bytes kFull = 4 * TiB, kFenced = 100 * GiB;

struct FakeBiasedPool : BiasedPool {
  FakeClock clock;
  std::map<DevId, Disk> disks{{1, {kFenced, kFull}}, {2, {kFenced, kFull}}};
  std::string disk_uuid = "uuid";
  std::string operation;
  Seconds operation_ends = 1e9;
  std::optional<Bytes> balanced;
  Bytes free = 90 * GiB;
  bool chunks_left = true;
  bool lifted = false;
  std::set<DevId> grown_past_fence;
  std::map<DevId, Role> hints;

  std::optional<DeviceInfo> device(DevId id) override { return DeviceInfo{id, disk_uuid, "", disks.at(id).size}; }
  std::optional<Disk> disk(DevId id) override { return disks.at(id); }
  bool resize(DevId id, Bytes size) override {
    if (!exclusive_operation().empty()) throw Busy();
    if (disks.at(id).missing || size > disks.at(id).capacity) return false;
    disks.at(id).size = size;
    return true;
  }
  std::string exclusive_operation() override { return clock.now < operation_ends ? operation : ""; }
  std::optional<Bytes> chunk_being_balanced() override { return balanced; }
  void cancel_balance() override { operation.clear(); }
  bool removal_has_chunks_left() override { return chunks_left; }
  // As in the kernel, the removal ends a little after the answer.
  void cancel_device_removal() override {
    EXPECT_TRUE(std::exchange(chunks_left, false)) << "the kernel would keep this request, and refuse every balance";
    operation_ends = std::min(operation_ends, clock.now + 1);
  }
  SpaceSample sample_space() override { return {clock.now, free, 50 * GiB}; }
  Bytes metadata_chunk_size() override { return GiB; }
  bool has_extent_beyond(DevId id, Bytes /*offset*/) override { return grown_past_fence.contains(id); }
  std::optional<Role> hint(DevId id) override { return hints.at(id); }
  void write_hint(DevId id, Role role) override { hints[id] = role; }
  void commit() override {}
  void mark(const FenceMarker& /*marker*/) override {}
  void mark_lifted() override { lifted = true; }
};

}  // namespace tierd
