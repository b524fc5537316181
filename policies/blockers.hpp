// States of a filesystem in which moving chunks is not known to be safe.
#pragma once

#include <string>
#include <vector>

#include "policies/degradation.hpp"

namespace tierd {

struct Conditions {
  std::string mount;  // for the commands in remedies
  Degradation degradation;
  bool read_only = false;
  bool zoned = false;
  bool mixed_block_groups = false;
  bool seeded = false;
  bool old_kernel = false;
  bool quotas = false;  // and the config does not allow for them
  std::string pause;    // until when; empty when there is none
  std::vector<std::string> unknown_features;
  std::string exclusive_operation;  // empty when there is none
  std::string database_error;       // without what it remembers, roles and pauses are uncertain
};

struct Blocker {
  std::string code;
  std::string reason;
  std::string remedy;
  bool only_for_moves = false;  // no obstacle while there is nothing to do
};

std::vector<Blocker> find_blockers(const Conditions& conditions, const Layout& layout);

}  // namespace tierd
