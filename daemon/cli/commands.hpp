// One function per command, each in a file of its own.
#pragma once

#include "pool/paths.hpp"
#include "pool/pools.hpp"

namespace tierd {

enum ExitCode { kDone = 0, kFailed = 1, kBadUsage = 2, kNotReached = 3 };

inline constexpr int kNagiosUnknown = 3;

// A failure outweighs a goal that was not reached.
inline int worse(int one, int other) { return one == kDone || other == kFailed ? other : one; }

struct Invocation {
  Paths paths;
  std::string filesystem;  // empty for all
  bool json = false;
  bool dry_run = false;
  bool write = false;
  bool watch = false;
  bool verbose = false;
  bool lists_files = false;
  std::optional<size_t> depth;
  std::string sort;
  std::string policy;
  std::optional<Seconds> duration;
  bool cancel = false;
  std::string device;
  std::optional<size_t> limit;
  std::vector<std::string> kinds;
  std::string since;
  std::string add;
  std::string candidate;
  std::string kernel_release;
  std::string root;
  std::vector<std::string> files;
};

int run_command(const Invocation& invocation);
int status_command(const Invocation& invocation);
int plan_command(const Invocation& invocation);
int where_command(const Invocation& invocation);
int measure_command(const Invocation& invocation);
int drain_command(const Invocation& invocation);
int hot_command(const Invocation& invocation);
int promote_command(const Invocation& invocation);
int demote_command(const Invocation& invocation);
int apply_command(const Invocation& invocation);
int restore_command(const Invocation& invocation);
int migrate_command(const Invocation& invocation);
int check_kernel_command(const Invocation& invocation);
int pause_command(const Invocation& invocation);
int resume_command(const Invocation& invocation);
int pin_command(const Invocation& invocation);
int unpin_command(const Invocation& invocation);
int history_command(const Invocation& invocation);
int check_command(const Invocation& invocation);
int hooks_test_command(const Invocation& invocation);
int init_command(const Invocation& invocation);
int config_check_command(const Invocation& invocation);

}  // namespace tierd
