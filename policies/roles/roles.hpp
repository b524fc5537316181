// Gives each member its role, and sees to it that no disk inherits what was meant for another.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policies/roles/hardware.hpp"

namespace tierd {

struct DeviceRule {
  std::optional<Role> role;
  std::optional<DeviceClass> device_class;

  std::string text() const;
  bool operator==(const DeviceRule&) const = default;
};

// Which disk a config entry meant when it was first seen. `btrfs replace` keeps the UUID; a reused devid does not.
struct Binding {
  std::string rule;
  std::string device_uuid;
  std::string hardware_id;
  DeviceClass device_class = DeviceClass::unknown;
  bool operator==(const Binding&) const = default;
};

// The hint that a devid had when last seen, and on which disk. `btrfs replace` resets the hint, but not this.
struct HintMemory {
  Role role = Role::prefer_data;
  bool detected = false;  // tierd's own guess, and so nobody's choice
  Binding disk;
  bool operator==(const HintMemory&) const = default;
};

struct RoleFacts {
  DevId id = 0;
  bool missing = false;
  std::string device_uuid;
  std::string hardware_id;
  Classification detected;
  std::optional<DeviceRule> rule;
  bool listed_by_devid = false;
  std::optional<Binding> binding;
  std::optional<uint64_t> hint;  // from the kernel, or from the disk
  std::optional<HintMemory> last_hint;
  bool drained = false;
};

enum class RoleSource { detected, config, hint, drain };
constexpr auto names_of(RoleSource) { return std::array{"detected", "config", "hint", "drain"}; }

struct RoleChoice {
  Classification classification;
  Role role = Role::prefer_data;
  RoleSource source = RoleSource::detected;
  std::optional<Binding> binding;  // to remember from now on
  std::optional<HintMemory> hint_memory;
  std::string warning;
};

std::optional<Role> role_of_hint(std::optional<uint64_t> hint);
std::vector<RoleChoice> choose_roles(const std::vector<RoleFacts>& members);

}  // namespace tierd
