#include "reads/read_control.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "btrfs/members.hpp"

namespace tierd {

ReadControl ReadControl::on_file(const Filesystem& filesystem, const std::string& runtime_dir) {
  const ReadRecordFile file(runtime_dir, filesystem.uuid, filesystem.instance);
  return {filesystem, file.load(), [file](const ReadRecord& record) { file.save(record); }};
}

std::optional<std::string> ReadControl::objection_to(const ReadPolicy& policy) const {
  if (auto flaw = flaw_of(policy)) return flaw;
  const OfferedPolicies offered = sysfs_.read_policies();
  if (!offered.has(policy.mode))
    return offered.modes.size() < 2 ? kHowToSteer : "this kernel offers only " + join(offered.modes);
  if (policy.mode == "devid" && sysfs_.missing(policy.value.value_or(0))) {
    return devids_text({policy.value.value_or(0)}) + " is missing or not a member";
  }
  if (policy.follows_queues() && lacks_a_member(sysfs_))
    return "a device is missing, and " + policy.mode + " crashes some kernels then";
  return std::nullopt;
}

bool ReadControl::is_dangerous(const ReadPolicy& current) const {
  return current.follows_queues() && !queue_safe_when_degraded_ && lacks_a_member(sysfs_);
}

void ReadControl::write(const ReadPolicy& policy) {
  if (const auto objection = objection_to(policy)) throw Error("cannot set " + policy.text() + ": " + *objection);
  const ReadPolicy current = sysfs_.read_policies().current;
  if (!record_.original) {
    record_.original = current;
    save_(record_);
  }
  if (!policy.is_met_by(current)) write_attribute(sysfs_.path("read_policy"), policy.text());
  record_.written = sysfs_.read_policies().current;
  save_(record_);
}

void ReadControl::pin(const Pin& pin) {
  write(pin.policy);
  record_.pin = pin;
  save_(record_);
}

void ReadControl::unpin() {
  if (std::exchange(record_.pin, std::nullopt)) save_(record_);
}

std::optional<Event> ReadControl::cap_readahead(std::optional<Bytes> cap) {
  if (cap.has_value() == record_.original_readahead_kib.has_value()) return std::nullopt;
  const std::string path = sysfs_.path("bdi/read_ahead_kb");
  const uint64_t current = read_number(path).value_or(0);
  const uint64_t wanted = cap ? *cap / KiB : record_.original_readahead_kib.value_or(current);
  if (cap && current <= wanted) return std::nullopt;
  if (cap) {
    record_.original_readahead_kib = current;
    save_(record_);
  }
  write_attribute(path, std::to_string(wanted));
  if (!cap) {
    record_.original_readahead_kib.reset();
    save_(record_);
  }
  return Event{.kind = "readahead",
               .reason = cap ? "capped" : "restored",
               .message = cap ? "capped readahead at " + size_text(*cap) + " while a disk is sick"
                              : "readahead is back at " + size_text(wanted * KiB),
               .numbers = {{"from_kib", real(current)}, {"to_kib", real(wanted)}}};
}

std::vector<Event> ReadControl::restore() {
  unpin();
  std::vector<Event> changes;
  if (auto event = cap_readahead(std::nullopt)) changes.push_back(as_change(*event));
  if (auto event = restore_policy()) changes.push_back(as_change(*event));
  return changes;
}

std::optional<Event> ReadControl::restore_policy() {
  if (!record_.original) return std::nullopt;
  const ReadPolicy original = *record_.original;
  const ReadPolicy current = sysfs_.read_policies().current;
  std::optional<Event> change;
  if (current != original && record_.written.value_or(current) == current) {
    const auto objection = objection_to(original);
    write(objection ? ReadPolicy{} : original);
    change = Event{"read-policy", "restored",
                   objection ? "reads are on pid, not back on " + original.text() + ": " + *objection
                             : "reads are back on " + original.text()};
  }
  record_.original.reset();
  record_.written.reset();
  save_(record_);
  return change;
}

}  // namespace tierd
