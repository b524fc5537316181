#include <fcntl.h>
#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "demand/surveyor.hpp"
#include "policies/advice/first_claims.hpp"
#include "pool/survey.hpp"

namespace tierd {
namespace {

// A kernel with tracing makes that folder, whether or not tracefs is mounted there.
FirstClaims first_claims_for(const Survey& survey) {
  return survey.layout ? first_claims(*survey.layout, exists("/sys/kernel/tracing")) : FirstClaims{};
}

std::string device_lines(const Member& member) {
  const Classification& what = member.choice.classification;
  const auto stable = member.block ? stable_path(member.block->number) : std::nullopt;
  // Listing a device counts as choosing its role by hand, which detection must not do on the owner's behalf.
  const bool detected = member.choice.source == RoleSource::detected;
  return fmt::format("      # devid {}, {}: {}\n      {}{}: {}\n", member.id, name(what.device_class),
                     printable(what.evidence), detected ? "# " : "",
                     stable ? yaml_scalar(*stable) : std::to_string(member.id), name(member.choice.role));
}

std::string entry_for(const Survey& survey) {
  std::string text = fmt::format("  # {}\n  - match: UUID={}\n    devices:\n", printable(survey.pool.filesystem.path()),
                                 survey.uuid());
  for (const Member& member : survey.members) {
    if (survey.layout && would_double_up(*survey.layout, survey.layout->device(member.id))) {
      text += fmt::format(
          "      # With this role, two copies of the metadata would share one SSD.\n      # {}: prefer-metadata\n",
          member.id);
    } else {
      text += device_lines(member);
    }
  }
  const FirstClaims chosen = first_claims_for(survey);
  if (!chosen.reason.empty()) text += "    # " + chosen.reason + "\n";
  const bool has_files = chosen.small || chosen.hot;
  if (has_files) text += fmt::format("    data:\n      small: {}\n      hot: {}\n", chosen.small, chosen.hot);
  const std::string folder = yaml_scalar(printable(survey.pool.filesystem.path()) + "/some-folder");
  if (has_files)
    return text + "      # fast: [" + folder +
           "]  # always on the SSDs\n      # writes: true  # new data lands there first\n";
  return text +
         "    # To keep files there too, add what you want of this; see `man tierd.yaml`.\n    # data: {small: true, "
         "hot: true, fast: [" +
         folder + "]}\n";
}

std::string entry_for(const Pool& pool, const Store& store, bool tells) {
  const Survey survey = take_survey(pool, store);
  if (tells && survey.layout) say(pool.filesystem.path() + ": " + first_claims_for(survey).reason);
  return entry_for(survey);
}

void write_new(const std::string& path, const std::string& text) {
  make_directories(parent_of(path));
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file && errno == EEXIST)
    throw Error(path + " exists, and is left as it is; run `tierd init` without --write and merge by hand");
  if (!file) fail_with_errno("cannot write " + path);
  if (!write_all(file.get(), text) || fsync(file.get()) != 0) {
    const int cause = errno;
    unlink(path.c_str());
    fail_with_errno("cannot write " + path, cause);
  }
  say("Wrote " + path + ". Next: `systemctl enable --now tierd`, or `systemctl reload tierd` if it runs.");
}

}  // namespace

int init_command(const Invocation& invocation) {
  const std::string path = invocation.paths.config_path();
  const Pools pools = named_or_mounted(invocation, config_from(read_config(path, false)));
  if (pools.mounted.empty()) throw Error("no btrfs filesystem is mounted");
  require_root("init");
  const Store store(invocation.paths.state_dir);
  const bool has_config = exists(path);
  const std::string heading = "filesystems:\n";
  std::string entries;
  for (const Pool& pool : pools.mounted) {
    if (invocation.write && pool.managed) {
      say(pool.filesystem.path() + " is already in the config, which is left as it is.");
    } else if (invocation.write && has_config) {
      write_new(parent_of(path) + "/conf.d/" + pool.filesystem.uuid + ".yaml", heading + entry_for(pool, store, true));
    } else {
      entries += entry_for(pool, store, invocation.write);
    }
  }
  if (!invocation.write) print(heading + entries);
  if (invocation.write && !entries.empty()) write_new(path, heading + entries);
  return kDone;
}

}  // namespace tierd
