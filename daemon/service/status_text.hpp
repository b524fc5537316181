// The daemon's end of the shortcut: it writes out `tierd status` where the caller would have come to the same.
#pragma once

#include <sys/socket.h>

#include <functional>

#include "service/json.hpp"
#include "service/paths.hpp"
#include "service/pools.hpp"

namespace tierd {

using StatusWriter = std::string (*)(const Json& status, bool as_json);

struct DaemonView {
  Json view;
  std::vector<Filesystem> filesystems;  // as the daemon's own mount table has them
};

class StatusText {
 public:
  using Viewer = std::function<DaemonView(const std::vector<Pool>&)>;

  StatusText(const Paths& paths, Viewer view_of, StatusWriter write_status)
      : paths_(paths), view_of_(std::move(view_of)), write_status_(write_status) {}

  // The length of the text, a space and the text. Throws if the caller has to look for itself.
  std::string answer(const Json& request, const ucred& caller);

 private:
  void check_config(const std::string& callers_file);

  const Paths& paths_;
  const Viewer view_of_;
  const StatusWriter write_status_;
  std::vector<ConfigFile> last_valid_config_;
};

}  // namespace tierd
