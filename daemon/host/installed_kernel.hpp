// The files of a kernel that is installed, and may never have run.
#pragma once

#include <vector>

#include "policies/kernels/forecast.hpp"

namespace tierd {

// `root` is the top of the installation, without a trailing slash. Throws a UsageError if there is no such kernel.
KernelEvidence inspect_kernel(const std::string& root, const std::string& release);

// Each value of btrfs's read_policy parameter that the next boot may be given, with the file that has it.
std::map<std::string, std::string> boot_read_policies(const std::string& root);

}  // namespace tierd
