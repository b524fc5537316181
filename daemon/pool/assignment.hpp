// Gathers what decides each member's role: the config, the hardware, and what was remembered.
#pragma once

#include "btrfs/members.hpp"
#include "pool/pools.hpp"

namespace tierd {

struct Member : MemberDevice {
  RoleChoice choice;
};

// Or a disk that may be one, and that is not meant for metadata.
inline bool is_hdd(const Member& member) {
  return member.choice.classification.device_class != DeviceClass::ssd &&
         cost(member.choice.role, kMetadataOnSsds) != kWanted;
}

struct Assignment {
  std::vector<Member> members;
  std::vector<std::string> warnings;
  PoolMemory memory;  // brought up to date
};

Assignment assign_roles(const std::vector<MemberDevice>& devices, const PoolConfig& config, const PoolMemory& memory);

}  // namespace tierd
