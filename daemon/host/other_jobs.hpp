// What other programs are doing on a filesystem.
#pragma once

#include "btrfs/btrfs.hpp"

namespace tierd {

// The scrub, send or snapshot pruner that is running, or nothing.
std::string running_job(const Btrfs& btrfs, const std::vector<DevId>& devids);
bool is_being_scrubbed(const Btrfs& btrfs, const std::vector<DevId>& devids);
// The name of one that may be at work on this filesystem, or nothing.
std::string running_deduplicator(const std::string& uuid);
// Whether a `btrfs` command with --enqueue is waiting for its turn, or taking it.
bool has_queued_command(const std::string& uuid);
bool is_suspended(pid_t process);  // by Ctrl-Z or SIGSTOP
bool has_snapshots_to_clean(const Btrfs& btrfs);
// Names the program behind a balance that is not tierd's.
std::string who_is_balancing(const Btrfs& btrfs);

}  // namespace tierd
