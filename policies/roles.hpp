// Gives each member its role, and sees to it that no disk inherits what was meant for another.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policies/hardware.hpp"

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

struct RoleFacts {
  DevId id = 0;
  bool missing = false;
  std::string device_uuid;
  std::string hardware_id;
  Classification detected;
  std::optional<DeviceRule> rule;
  bool listed_by_devid = false;
  std::optional<Binding> binding;
};

enum class RoleSource { detected, config };
constexpr auto names_of(RoleSource) { return std::array{"detected", "config"}; }

struct RoleChoice {
  Classification classification;
  Role role = Role::prefer_data;
  RoleSource source = RoleSource::detected;
  std::optional<Binding> binding;  // to remember from now on
  std::string warning;
};

std::vector<RoleChoice> choose_roles(const std::vector<RoleFacts>& members);

}  // namespace tierd
