#include "policies/roles.hpp"

#include <algorithm>

namespace tierd {
namespace {

// Why what was bound does not carry over to the disk that is there now.
std::optional<std::string> mismatch(const Binding& bound, const RoleFacts& member) {
  if (member.missing) return std::nullopt;
  if (bound.device_uuid != member.device_uuid) return "is a new disk that took over the number of a removed one";
  const bool same_hardware = !bound.hardware_id.empty() && bound.hardware_id == member.hardware_id;
  if (same_hardware || bound.device_class == member.detected.device_class) return std::nullopt;
  return "was replaced by a disk of another class (" + name(bound.device_class) + " before, " +
         name(member.detected.device_class) + " now)";
}

RoleChoice apply_rule(const RoleFacts& member) {
  RoleChoice choice{.classification = member.detected};
  if (!member.rule) return choice;
  if (member.listed_by_devid) {
    const bool bound = member.binding && member.binding->rule == member.rule->text();
    if (bound) choice.binding = member.binding;
    if (const auto why = bound ? mismatch(*member.binding, member) : std::nullopt) {
      choice.warning = "devid " + std::to_string(member.id) + " " + *why + ", so its config entry (" +
                       member.rule->text() + ") is ignored. List it by path, or remove the entry.";
      return choice;
    }
    if (!member.missing) {
      choice.binding = {member.rule->text(), member.device_uuid, member.hardware_id, member.detected.device_class};
    }
  }
  if (member.rule->device_class) choice.classification = overridden(member.detected, *member.rule->device_class);
  if (member.rule->role) {
    choice.role = *member.rule->role;
    choice.source = RoleSource::config;
  }
  return choice;
}

}  // namespace

std::string DeviceRule::text() const {
  std::vector<std::string> parts;
  if (role) parts.push_back(name(*role));
  if (device_class) parts.push_back(name(*device_class));
  return join(parts);
}

std::vector<RoleChoice> choose_roles(const std::vector<RoleFacts>& members) {
  std::vector<RoleChoice> choices;
  choices.reserve(members.size());
  for (const RoleFacts& member : members) choices.push_back(apply_rule(member));
  const bool has_bulk = std::ranges::any_of(choices, [](const RoleChoice& c) { return c.classification.bulk; });
  for (RoleChoice& choice : choices) {
    if (choice.source == RoleSource::detected) choice.role = detected_role(choice.classification, has_bulk);
  }
  return choices;
}

}  // namespace tierd
