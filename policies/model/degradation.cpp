#include "policies/model/degradation.hpp"

#include "policies/core/tunables.hpp"
#include "policies/model/commands.hpp"

namespace tierd {

std::string Degradation::text() const {
  std::vector<std::string> parts;
  if (!missing.empty()) parts.push_back(devids_text(missing) + " missing");
  if (!stalled.empty()) parts.push_back(devids_text(stalled) + " stalled");
  if (!failing.empty()) parts.push_back("new errors on " + devids_text(failing));
  return "the filesystem is degraded: " + join(parts, "; ");
}

std::string Degradation::remedy(const std::string& mount) const {
  const std::string scrub = command_on("btrfs scrub start -B", mount);
  if (!missing.empty()) {
    return "Reconnect the disk, mount the filesystem again and run " + scrub +
           ". If the disk is dead, replace it as `man btrfs-replace` describes.";
  }
  if (!stalled.empty()) return "Check `dmesg` and the disk's cable. Moves go on once it answers again.";
  return "Check `dmesg` and the disk's cable, and repair the copies with " + scrub +
         ". Once the cause is mended, clear the counts with " + command_on("btrfs device stats -z", mount) +
         ". Counts that tierd has seen unchanged for " + duration_text(tunables::kErrorsStayNew) +
         " no longer stop it.";
}

Seconds ErrorSighting::old_from() const { return since + tunables::kErrorsStayNew; }

std::optional<ErrorSighting> sight_errors(uint64_t count, std::optional<ErrorSighting> last, Seconds wall_time) {
  if (count == 0) return std::nullopt;
  // A sighting in the future was made under a wrong clock.
  return last && last->count == count && last->since <= wall_time ? *last : ErrorSighting{count, wall_time};
}

}  // namespace tierd
