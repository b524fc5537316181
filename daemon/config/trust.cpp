#include "config/trust.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"

namespace tierd {
namespace {

bool is_trusted_owner(uid_t owner) {
  const char* sudo_user = geteuid() == 0 ? getenv("SUDO_UID") : nullptr;
  return owner == 0 || owner == geteuid() || (sudo_user != nullptr && parse_number(sudo_user) == owner);
}

}  // namespace

std::optional<std::string> distrust_of(const std::string& path) {
  // Both the way to a link and the way to its target can be tampered with.
  for (std::string step : {std::filesystem::absolute(path).string(), real_path(path).value_or("/")}) {
    for (bool above = false; !(above && step == "/"); step = parent_of(step), above = true) {
      struct stat status {};
      if (stat(step.c_str(), &status) != 0) continue;
      const bool open_to_others =
          (status.st_mode & S_IWOTH) != 0 || ((status.st_mode & S_IWGRP) != 0 && status.st_gid != 0);
      // In a sticky folder nobody can replace another's file.
      const bool sticky = above && (status.st_mode & S_ISVTX) != 0;
      if (!is_trusted_owner(status.st_uid) || (open_to_others && !sticky)) {
        return "hooks are not run, since someone other than root can write " + step +
               "; fix that with chown and chmod go-w";
      }
    }
  }
  return std::nullopt;
}

}  // namespace tierd
