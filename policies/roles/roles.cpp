#include "policies/roles/roles.hpp"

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

Binding disk_of(const RoleFacts& member) {
  return {"", member.device_uuid, member.hardware_id, member.detected.device_class};
}

// Zero is also what a disk has that nobody thought of. It is a choice only where others were hinted before tierd came.
void adopt_hint(const RoleFacts& member, bool zero_is_chosen, RoleChoice& choice) {
  const auto hint = role_of_hint(member.hint);
  const std::string who = devids_text({member.id});
  if (member.hint && !hint)
    choice.warning =
        who + " has the hint " + std::to_string(*member.hint) + ", which tierd does not know and leaves alone.";
  if (!hint || choice.source != RoleSource::detected) return;
  const auto& last = member.last_hint;
  const bool same_member = last && last->disk.device_uuid == member.device_uuid;
  const bool replaced = same_member && !member.missing && *hint == Role::prefer_data && last->disk != disk_of(member);
  if (const auto why = replaced ? mismatch(last->disk, member) : std::nullopt) {
    if (last->role == Role::prefer_data) return;
    choice.hint_memory = last;
    if (choice.warning.empty())
      choice.warning = who + " " + *why + ", so it does not get the hint " + name(last->role) +
                       " again. Give it a role in the config.";
    return;
  }
  const Role role = replaced ? last->role : *hint;
  // A hint that tierd wrote from detection is no more a choice than the detection was.
  const bool own_guess =
      same_member && last->detected && (role == last->role || role == detected_role(choice.classification, true));
  const bool known = own_guess || (same_member && last->role == role);
  if (known ? own_guess : role == Role::prefer_data && !same_member && !zero_is_chosen) return;
  choice.role = role;
  choice.source = RoleSource::hint;
}

}  // namespace

std::optional<Role> role_of_hint(std::optional<uint64_t> hint) {
  return hint && *hint < names_of(Role{}).size() ? std::optional(static_cast<Role>(*hint)) : std::nullopt;
}

std::string DeviceRule::text() const {
  std::vector<std::string> parts;
  if (role) parts.push_back(name(*role));
  if (device_class) parts.push_back(name(*device_class));
  return join(parts);
}

std::vector<RoleChoice> choose_roles(const std::vector<RoleFacts>& members) {
  std::vector<RoleChoice> choices;
  choices.reserve(members.size());
  const bool zero_is_chosen =
      std::ranges::any_of(members, [](const RoleFacts& m) { return m.hint.value_or(0) != 0; }) &&
      std::ranges::none_of(members, [](const RoleFacts& m) { return m.last_hint.has_value(); });
  for (const RoleFacts& member : members) adopt_hint(member, zero_is_chosen, choices.emplace_back(apply_rule(member)));
  const bool has_bulk = std::ranges::any_of(choices, [](const RoleChoice& c) { return c.classification.bulk; });
  for (size_t index = 0; index < members.size(); ++index) {
    RoleChoice& choice = choices[index];
    const RoleFacts& member = members[index];
    if (member.drained) {
      choice.role = Role::none;
      choice.source = RoleSource::drain;
      continue;
    }
    const bool detected = choice.source == RoleSource::detected;
    if (detected) choice.role = detected_role(choice.classification, has_bulk);
    const auto hint = role_of_hint(member.hint);
    if (!hint || member.missing || choice.hint_memory) continue;
    // Until a lost hint is set again, the old disk is what tells that it was lost.
    const bool awaits_hint = choice.source == RoleSource::hint && choice.role != *hint;
    choice.hint_memory = awaits_hint ? member.last_hint : HintMemory{*hint, detected, disk_of(member)};
  }
  return choices;
}

}  // namespace tierd
