#include "pool/assignment.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tierd {
namespace {

template <class Record>
std::optional<Record> record_of(DevId id, const std::map<DevId, Record>& records) {
  const auto found = records.find(id);
  return found == records.end() ? std::nullopt : std::optional(found->second);
}

RoleFacts facts_of(const MemberDevice& device, const PoolMemory& memory) {
  const BlockDevice block = device.block.value_or(BlockDevice{});
  return {.id = device.id,
          .missing = device.missing,
          .device_uuid = device.uuid,
          .hardware_id = printable(block.hardware_id),
          .detected = device.missing ? Classification{.evidence = "it is missing"} : classify(block.disks),
          .binding = record_of(device.id, memory.bindings),
          .hint = device.hint,
          .last_hint = record_of(device.id, memory.hints)};
}

}  // namespace

Assignment assign_roles(const std::vector<MemberDevice>& devices, const PoolConfig& config, const PoolMemory& memory) {
  Assignment result{.memory = memory};
  std::vector<RoleFacts> inputs;
  inputs.reserve(devices.size());
  for (const MemberDevice& device : devices) inputs.push_back(facts_of(device, memory));

  // Someone who runs a command without the config has not removed the entries.
  auto& bindings = result.memory.bindings;
  if (!config.match.empty()) bindings.clear();
  for (const ListedDevice& listed : config.devices) {
    const auto id = parse_number(listed.key);
    const auto number = id ? std::nullopt : device_number(listed.key);
    const auto device = std::ranges::find_if(
        devices, [&](const MemberDevice& d) { return d.id == id || (d.block && d.block->number == number); });
    // A removed disk's binding is kept for the day that its number is given out again.
    if (id && memory.bindings.contains(*id)) bindings[*id] = memory.bindings.at(*id);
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

  // A drain ends when its disk is removed or replaced.
  result.memory.drains.clear();
  for (RoleFacts& input : inputs) {
    const auto drain = record_of(input.id, memory.drains);
    input.drained = drain && drain->disk.device_uuid == input.device_uuid &&
                    (input.missing || drain->disk.hardware_id == input.hardware_id);
    if (input.drained) result.memory.drains[input.id] = *drain;
  }

  const auto choices = choose_roles(inputs);
  for (size_t index = 0; index < devices.size(); ++index) {
    const RoleChoice& choice = choices[index];
    result.members.push_back({devices[index], choice});
    if (!choice.warning.empty()) result.warnings.push_back(choice.warning);
    if (choice.binding) bindings[devices[index].id] = *choice.binding;
    if (choice.hint_memory) result.memory.hints[devices[index].id] = *choice.hint_memory;
  }
  return result;
}

}  // namespace tierd
