#include "service/assignment.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tierd {
namespace {

constexpr std::string_view kBindingPrefix = "binding/";

std::string binding_key(DevId id) { return std::string(kBindingPrefix) + std::to_string(id); }

std::string binding_text(const Binding& binding) {
  return join(std::array{binding.rule, binding.device_uuid, binding.hardware_id, name(binding.device_class)}, "\n");
}

std::optional<Binding> remembered_binding(const Facts& facts, const std::string& key) {
  const auto lines = split(fact(facts, key), '\n');
  if (lines.size() != 4) return std::nullopt;
  return Binding{lines[0], lines[1], lines[2], from_name<DeviceClass>(lines[3]).value_or(DeviceClass::unknown)};
}

// Kept as a binding whose rule is the hint and who chose it.
std::string hint_key(DevId id) { return "hint/" + std::to_string(id); }

std::string hint_text(HintMemory memory) {
  memory.disk.rule = name(memory.role) + (memory.detected ? " detected" : " chosen");
  return binding_text(memory.disk);
}

std::optional<HintMemory> remembered_hint(const Facts& facts, DevId id) {
  auto disk = remembered_binding(facts, hint_key(id));
  const auto fields = words(disk ? std::exchange(disk->rule, "") : "");
  const auto role = fields.size() == 2 ? from_name<Role>(fields[0]) : std::nullopt;
  return role && disk ? std::optional(HintMemory{*role, fields[1] == "detected", *disk}) : std::nullopt;
}

RoleFacts facts_of(const MemberDevice& device, const Facts& facts) {
  const BlockDevice block = device.block.value_or(BlockDevice{});
  return {.id = device.id,
          .missing = device.missing,
          .device_uuid = device.uuid,
          .hardware_id = printable(block.hardware_id),
          .detected = device.missing ? Classification{.evidence = "it is missing"} : classify(block.disks),
          .binding = remembered_binding(facts, binding_key(device.id)),
          .hint = device.hint,
          .last_hint = remembered_hint(facts, device.id)};
}

}  // namespace

Assignment assign_roles(const std::vector<MemberDevice>& devices, const PoolConfig& config, const Facts& facts) {
  Assignment result;
  std::vector<RoleFacts> inputs;
  inputs.reserve(devices.size());
  for (const MemberDevice& device : devices) inputs.push_back(facts_of(device, facts));

  Facts bindings;
  for (const ListedDevice& listed : config.devices) {
    const auto id = parse_number(listed.key);
    const auto number = id ? std::nullopt : device_number(listed.key);
    const auto device = std::ranges::find_if(
        devices, [&](const MemberDevice& d) { return d.id == id || (d.block && d.block->number == number); });
    // A removed disk's binding is kept for the day that its number is given out again.
    if (id && facts.contains(binding_key(*id))) bindings[binding_key(*id)] = facts.at(binding_key(*id));
    if (device == devices.end()) {
      result.warnings.push_back("the config lists " + std::string(id ? "devid " : "") + listed.key +
                                ", which is not a member. Remove or correct the entry.");
      continue;
    }
    RoleFacts& input = inputs[static_cast<size_t>(device - devices.begin())];
    if (input.rule && input.rule != listed.rule) {
      result.warnings.push_back("the config lists devid " + std::to_string(device->id) + " twice; the entry for " +
                                listed.key + " applies. Remove the other.");
    }
    input.rule = listed.rule;
    input.listed_by_devid = id.has_value();
  }

  const auto choices = choose_roles(inputs);
  for (size_t index = 0; index < devices.size(); ++index) {
    const RoleChoice& choice = choices[index];
    result.members.push_back({devices[index], choice});
    if (!choice.warning.empty()) result.warnings.push_back(choice.warning);
    if (choice.binding) bindings[binding_key(devices[index].id)] = binding_text(*choice.binding);
    if (choice.hint_memory) bindings[hint_key(devices[index].id)] = hint_text(*choice.hint_memory);
  }
  for (const auto& [key, value] : facts) {
    // Someone who runs a command without the config has not removed the entries.
    if (key.starts_with(kBindingPrefix) && !config.match.empty()) bindings.try_emplace(key, "");
  }
  for (const auto& [key, value] : bindings) {
    if (fact(facts, key) != value) result.to_remember[key] = value;
  }
  return result;
}

}  // namespace tierd
