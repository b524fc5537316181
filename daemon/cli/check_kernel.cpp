#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "btrfs/patched.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "host/installed_kernel.hpp"
#include "pool/kernel_memory.hpp"

namespace tierd {
namespace {

// Package managers call this, and must not wait for a pool's disks.
std::set<std::string> mounted_features(const Invocation& invocation) {
  std::set<std::string> features;
  for (const Pool& pool : named_or_mounted(invocation, {}).mounted) {
    const Sysfs sysfs(pool.filesystem.uuid);
    features.merge(features_of("", has_hints(sysfs), sysfs.read_policies()).features);
    features.insert("btrfs");
  }
  return features;
}

std::set<std::string> remembered_features(const Invocation& invocation) {
  auto features = features_on_record(Store(invocation.paths.state_dir));
  if (!features) return {};
  features->insert("btrfs");
  return *features;
}

Json finding(const std::string& subject, Presence presence, const char* if_absent, const std::string& why) {
  return {{"subject", subject},
          {"verdict", presence == Presence::absent    ? if_absent
                      : presence == Presence::unknown ? "cannot tell"
                                                      : "fine"},
          {"reason", why}};
}

Json findings_for(const Invocation& invocation) {
  const auto forecast = forecast_features(inspect_kernel(invocation.root, invocation.kernel_release));
  auto present = mounted_features(invocation);
  Json findings = Json::array();
  try {
    if (present.empty()) present = remembered_features(invocation);
  } catch (const Error& error) {
    findings.push_back(finding("the features in use", Presence::unknown, "", error.what()));
  }
  for (const auto& [feature, expected] : forecast) {
    if (present.contains(feature)) {
      findings.push_back(finding(feature, expected.presence, "would lose", expected.why));
    } else if (expected.presence == Presence::present && feature != "btrfs") {
      findings.push_back({{"subject", feature}, {"verdict", "would gain"}, {"reason", expected.why}});
    }
  }
  for (const auto& [value, file] : boot_read_policies(invocation.root)) {
    const Presence accepted = acceptance_of(value, forecast);
    findings.push_back(
        finding("btrfs.read_policy=" + value, accepted, "would reject",
                "it is set in " + file +
                    (accepted == Presence::present
                         ? ""
                         : ", and a rejected value keeps btrfs from loading; remove it before the reboot")));
  }
  return findings;
}

}  // namespace

int check_kernel_command(const Invocation& invocation) {
  const Json findings = findings_for(invocation);
  const auto any = [&](const char* verdict) {
    return std::any_of(findings.begin(), findings.end(),
                       [&](const Json& entry) { return entry["verdict"] == verdict; });
  };
  const char* verdict = any("would reject")  ? "would reject"
                        : any("would lose")  ? "would lose"
                        : any("cannot tell") ? "cannot tell"
                                             : "fine";
  if (invocation.json) {
    print(json_text({{"schema", kJsonSchema},
                     {"release", invocation.kernel_release},
                     {"verdict", verdict},
                     {"findings", findings}},
                    2) +
          "\n");
  } else {
    const bool fine = verdict == std::string("fine");
    say("Kernel " + invocation.kernel_release + (fine ? ": btrfs loses nothing that tierd can use." : ":"));
    for (const Json& entry : findings) {
      if (entry["verdict"] != "fine")
        print(wrapped(
            text_of(entry["verdict"]) + ": " + text_of(entry["subject"]) + " (" + text_of(entry["reason"]) + ")", "  ",
            4));
    }
    if (!fine) say("After booting it, run `tierd migrate`.");
  }
  return any("would reject") || any("would lose") ? kNotReached : any("cannot tell") ? kFailed : kDone;
}

}  // namespace tierd
