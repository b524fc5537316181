// The hints that are set to prefer-none while a chunk is made on the SSDs. Their undo record is apart from that of the
// fences, since it must outlast other steps if a crash is followed by a kernel that cannot write hints.
#pragma once

#include "kernel/members.hpp"
#include "store/store.hpp"

namespace tierd {

struct LoweredHint {
  DevId devid = 0;
  std::string device_uuid;
  Role usual = Role::prefer_data;
};
using LoweredHints = std::vector<LoweredHint>;

std::string to_text(const LoweredHints& hints);
LoweredHints lowered_hints_in(const std::string& text);

// From the filesystem, or else from the database's copy.
LoweredHints read_lowered_hints(const Btrfs& btrfs, const PoolMemory& memory);
// Makes the members show their usual hints.
void see_through(const LoweredHints& hints, std::vector<MemberDevice>& members);

void record_lowered_hints(const Btrfs& btrfs, const Store& store, const LoweredHints& hints);
void drop_lowered_hints_record(const Btrfs& btrfs, const Store& store);

void lower_hints(const Btrfs& btrfs, const LoweredHints& hints);
// Leaves alone a hint that someone has changed since. Returns what it changed.
std::vector<Event> restore_hints(const Btrfs& btrfs, const LoweredHints& hints);

}  // namespace tierd
