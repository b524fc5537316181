#include "policies/model/commands.hpp"

#include "policies/core/escaping.hpp"

namespace tierd {

std::string command_on(const std::string& words, const std::string& path) {
  return "`" + words + " " + shell_quoted(path) + "`";
}

std::string convert_command(Kind kind, Profile profile, const std::string& mount) {
  const PerKind<const char*> option{{"-d", "-m", "-f -s"}};
  return command_on(std::string("btrfs balance start ") + option[kind] + "convert=" + name(profile) + ",soft", mount);
}

}  // namespace tierd
