#include "pool/lowered_hints.hpp"

#include "base/json.hpp"
#include "kernel/patched.hpp"
#include "kernel/undo_xattr.hpp"
#include "policies/roles/hints.hpp"

namespace tierd {

std::string to_text(const LoweredHints& hints) {
  Json list = Json::array();
  for (const LoweredHint& hint : hints)
    list.push_back({{"devid", hint.devid}, {"uuid", hint.device_uuid}, {"hint", name(hint.usual)}});
  return json_text(list);
}

LoweredHints lowered_hints_in(const std::string& text) try {
  LoweredHints hints;
  for (const Json& entry : text.empty() ? Json::array() : Json::parse(text)) {
    const auto usual = from_name<Role>(text_of(entry.at("hint")));
    hints.push_back({entry.at("devid"), entry.at("uuid"), usual.value_or(Role::prefer_data)});
  }
  return hints;
} catch (const Json::exception&) {
  throw Error(std::string("the undo record in ") + kHintsAttribute + " is damaged: '" + text + "'");
}

LoweredHints read_lowered_hints(const Btrfs& btrfs, const PoolMemory& memory) {
  return lowered_hints_in(read_undo_xattr(btrfs, kHintsAttribute).value_or(memory.lowered_hints));
}

void see_through(const LoweredHints& hints, std::vector<MemberDevice>& members) {
  for (const LoweredHint& hint : hints) {
    const auto member = std::ranges::find(members, hint.device_uuid, &MemberDevice::uuid);
    if (member != members.end() && role_of_hint(member->hint) == Role::prefer_none)
      member->hint = static_cast<uint64_t>(hint.usual);
  }
}

void record_lowered_hints(const Btrfs& btrfs, const Store& store, const LoweredHints& hints) {
  store.save(btrfs.uuid(), {}, {.lowered_hints = to_text(hints)});
  write_undo_xattr(btrfs, to_text(hints), kHintsAttribute);
}

void drop_lowered_hints_record(const Btrfs& btrfs, const Store& store) {
  if (read_undo_xattr(btrfs, kHintsAttribute)) remove_undo_xattr(btrfs, kHintsAttribute);
  store.save(btrfs.uuid(), {.lowered_hints = store.memory(btrfs.uuid()).lowered_hints}, {});
}

void lower_hints(const Btrfs& btrfs, const LoweredHints& hints) {
  for (const LoweredHint& hint : hints) write_hint(Sysfs(btrfs.uuid()), hint.devid, Role::prefer_none);
}

std::vector<Event> restore_hints(const Btrfs& btrfs, const LoweredHints& hints) {
  const Sysfs sysfs(btrfs.uuid());
  std::vector<Event> changes;
  for (const LoweredHint& hint : hints) {
    const auto device = btrfs.device(hint.devid);
    if (!device || device->uuid != hint.device_uuid || role_of_hint(read_hint(sysfs, hint.devid)) != Role::prefer_none)
      continue;
    write_hint(sysfs, hint.devid, hint.usual);
    changes.push_back(as_change({"undo", "hint-restored",
                                 "changed " + describe(HintChange{hint.devid, Role::prefer_none, hint.usual}),
                                 Severity::info, hint.devid}));
  }
  return changes;
}

}  // namespace tierd
