#include "policies/kernels/forecast.hpp"

#include "policies/reads/read_policy.hpp"

namespace tierd {
namespace {

bool has(const std::optional<std::set<std::string>>& set, const char* item) { return set && set->contains(item); }

Forecast unreadable() { return {Presence::unknown, "its btrfs could not be read, and a config alone proves little"}; }

Forecast hints(const KernelEvidence& evidence) {
  if (has(evidence.symbols, "btrfs_attr_devid_type") || has(evidence.symbols, "btrfs_devinfo_type_s")) {
    return {Presence::present, "its btrfs has the `type` file"};
  }
  // The attribute's symbol follows from its file name. A function may be called anything.
  const bool surely_absent =
      has(evidence.symbols, "btrfs_attr_devid_missing") ||
      (has(evidence.symbols, "btrfs_devinfo_missing_show") && !has(evidence.options, "CONFIG_BTRFS_ALLOCATOR_HINTS"));
  if (surely_absent) return {Presence::absent, "its btrfs has no `type` file"};
  return evidence.strings ? Forecast{Presence::unknown, "its symbols do not tell"} : unreadable();
}

Forecast steering(const KernelEvidence& evidence) {
  if (!evidence.strings) return unreadable();
  if (!has(evidence.strings, "round-robin")) return {Presence::absent, "its btrfs knows only pid"};
  // NVMe multipath and others have a "round-robin" too, so a whole image needs a word that only btrfs has.
  if (!evidence.built_in || has(evidence.strings, "btrfs.read_policy") || has(evidence.strings, "queue-adaptive") ||
      has(evidence.strings, "latency-rr")) {
    return {Presence::present, "its btrfs names round-robin"};
  }
  if (evidence.options && !has(evidence.options, "CONFIG_BTRFS_READ_POLICIES"))
    return {Presence::absent, "its btrfs has no sign of read policies"};
  return {Presence::unknown, "btrfs is built in, and another driver may be what names round-robin"};
}

Forecast queue(const KernelEvidence& evidence, const Forecast& others) {
  if (has(evidence.strings, "queue-adaptive")) return {Presence::present, "its btrfs names queue-adaptive"};
  if (others.presence != Presence::present) return others;
  if (has(evidence.options, "CONFIG_BTRFS_READ_POLICIES")) return {Presence::present, "it has the read policy patches"};
  if (!has(evidence.strings, "read_stats") || (evidence.options && hints(evidence).presence == Presence::absent)) {
    return {Presence::absent, "it has no sign of the read policy patches"};
  }
  return {Presence::unknown, "it is patched, but `queue` is too common a word to look for"};
}

}  // namespace

std::map<std::string, Forecast> forecast_features(const KernelEvidence& evidence) {
  const Forecast policies = steering(evidence);
  std::map<std::string, Forecast> forecast{{"btrfs", {Presence::present, "its config or its files have it"}},
                                           {"hints", hints(evidence)},
                                           {"round-robin", policies},
                                           {"devid", policies},
                                           {"queue", queue(evidence, policies)},
                                           {"queue-adaptive", unreadable()}};
  if (has(evidence.strings, "queue-adaptive")) {
    forecast["queue-adaptive"] = forecast["queue"];
  } else if (evidence.strings) {
    forecast["queue-adaptive"] = {Presence::absent, "its btrfs does not name it"};
  }
  if (evidence.options && !has(evidence.options, "CONFIG_BTRFS_FS") && !evidence.strings) {
    for (auto& entry : forecast) entry.second = {Presence::absent, "it is built without btrfs"};
  } else if (!evidence.options && !evidence.strings) {
    forecast["btrfs"] = {Presence::unknown, "neither its config nor its btrfs could be read"};
  }
  return forecast;
}

Presence acceptance_of(const std::string& boot_policy, const std::map<std::string, Forecast>& forecast) {
  const std::string mode = parse_read_policy(boot_policy).value_or(ReadPolicy{""}).mode;
  const Presence parameter = forecast.at("round-robin").presence;
  // A kernel with only pid has no such parameter, and ignores it.
  if (mode == "pid" || parameter == Presence::absent) return Presence::present;
  if (parameter == Presence::unknown) return Presence::unknown;
  if (mode.starts_with("latency"))
    return forecast.at("queue").presence == Presence::absent ? Presence::absent : Presence::unknown;
  return forecast.contains(mode) && mode != "hints" && mode != "btrfs" ? forecast.at(mode).presence : Presence::absent;
}

}  // namespace tierd
