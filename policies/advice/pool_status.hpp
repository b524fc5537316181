// All that `status`, `check` and the metrics know. An empty string or optional is something not known.
#pragma once

#include <map>

#include "policies/advice/advice.hpp"
#include "policies/claims/claims.hpp"
#include "policies/pacing/progress.hpp"
#include "policies/pacing/schedule.hpp"
#include "policies/planner/plan.hpp"
#include "policies/reads/authority.hpp"
#include "policies/reads/gain.hpp"
#include "policies/reads/health.hpp"
#include "policies/roles/roles.hpp"

namespace tierd {

struct DeviceStatus {
  DevId id = 0;
  std::string path;
  DeviceClass device_class = DeviceClass::unknown;
  std::string class_evidence;
  Role role = Role::prefer_data;
  RoleSource role_source = RoleSource::detected;
  std::optional<Role> hint;
  std::string model;
  std::string serial;
  std::optional<Bytes> size;
  std::optional<Bytes> unallocated;
  std::optional<Bytes> data;
  std::optional<Bytes> metadata;
  std::optional<SsdSpace> ssd_space;
  std::optional<double> wear;  // the share of its life that it has used
  Health health = Health::unknown;
  std::string health_reason;
  uint64_t error_count = 0;
  bool new_errors = false;
  std::string steering;
  std::optional<double> read_latency_ms;
  std::optional<double> baseline_latency_ms;
  std::optional<double> reads_per_second;
  std::optional<double> read_share;
  std::optional<std::map<std::string, std::optional<int64_t>>> read_stats;
};

struct KernelStatus {
  std::string release;
  bool hints = false;
  std::optional<bool> hints_honoured;
  bool other_hint_file = false;
  std::vector<std::string> read_policies;
};

struct Profiles {
  std::optional<Profile> data;
  std::optional<Profile> metadata;
};

struct ReadPolicyStatus {
  std::string current;
  std::string reason;
  ReadMode mode = ReadMode::observed;
  std::optional<size_t> switches;
  bool failed = false;  // to set the one that is wanted
};

struct PlacementStatus {
  PlacementState state = PlacementState::converged;
  std::string reason;
  std::string remedy;
  std::optional<Seconds> state_age;
  std::optional<WaitCode> waiting_for;
  std::optional<Bytes> misplaced_metadata;
  std::optional<Bytes> misplaced_data;
  std::optional<Bytes> shortfall;
  std::vector<Blocker> blockers;
  std::optional<Bytes> misplaced_files;
  std::optional<ProgressStatus> progress;  // of the daemon's moves
  bool is_full = false;
  std::optional<Seconds> waiting_until;  // wall time, at the latest
};

struct RoomStatus {
  Bytes free_for_data = 0;
  Bytes free_for_metadata = 0;
  bool strict_roles = false;
  std::optional<Bytes> ssd_headroom;
  FastCopies fast_copies;
};

struct ClaimsStatus {
  Bytes metadata_reserved = 0;
  std::optional<Bytes> budget;
  bool small = false;
  std::optional<Bytes> small_data;
  std::optional<Bytes> small_on_ssds;
  std::optional<Bytes> small_left;
  Bytes fast_on_ssds = 0;
  Bytes fast_left = 0;
  bool hot = false;
  Bytes hot_on_ssds = 0;
  Bytes hot_left = 0;  // which no free rewrite can move
  Bytes promoted_today = 0;
  bool writes = false;
  Bytes write_room = 0;        // in each size class
  Bytes write_room_ready = 0;  // in the one that has least
  Bytes to_drain = 0;
  Bytes gaps = 0;
  Bytes gaps_held = 0;
  std::optional<double> landed_share;  // of the last day's new data
};

struct PoolStatus {
  std::string uuid;
  std::string label;
  std::string mount;
  bool managed = false;
  KernelStatus kernel;
  Profiles profiles;
  std::optional<Bytes> free;
  ReadPolicyStatus read_policy;
  PlacementStatus placement;
  bool degraded = false;
  bool interrupted_move = false;
  bool paused = false;
  std::optional<Seconds> paused_until;  // wall time; none for a pause that lasts until it is ended
  std::vector<Fence> fences;
  std::string fence_alarm;
  bool standing_fence = false;
  std::optional<Bytes> moved;
  Gain latency;
  std::optional<double> ssd_read_share;  // of the last day
  std::optional<RoomStatus> room;
  std::optional<ClaimsStatus> claims;  // none without an SSD
  std::vector<Advice> advice;
  std::vector<std::string> acknowledged;
  std::vector<std::string> warnings;
  std::vector<DeviceStatus> devices;
  std::string fingerprint;  // by which a command tells whether the daemon's status is still true
};

struct AbsentPool {
  std::string match;
  std::string reason;
  std::vector<std::string> acknowledged;
  bool operator==(const AbsentPool&) const = default;
};

struct DaemonStatus {
  bool running = false;
  int pid = 0;
  bool dry_run = false;
  std::string config_file;
  std::string config_digest;
  std::vector<std::string> hook_failures;  // of each hook's latest run
  std::string metrics_failure;
};

struct Status {
  DaemonStatus daemon;
  std::vector<PoolStatus> filesystems;
  std::vector<AbsentPool> absent;
  std::vector<Advice> setup;  // about the config, the hooks and the metrics file
};

}  // namespace tierd
