// The daemon's end of the shortcut: it writes out `tierd status` where the caller would have come to the same.
#pragma once

#include <sys/socket.h>

#include "kernel/mounts.hpp"
#include "service/json.hpp"
#include "service/paths.hpp"

namespace tierd {

using StatusWriter = std::string (*)(const Json& status, bool as_json);

struct DaemonView {
  Json view;
  std::vector<Filesystem> filesystems;
};

// The length of the text, a space and the text. Throws if the caller has to look for itself.
std::string status_text_for(const ucred& caller, const Json& request, DaemonView seen, const Paths& paths,
                            StatusWriter write_status);

}  // namespace tierd
