#include "shortcut/shortcut.hpp"

#include <sys/stat.h>

#include <array>
#include <charconv>
#include <csignal>
#include <string_view>

#include "base/control_socket.hpp"
#include "shortcut/plain_call.hpp"

namespace tierd {
namespace {

// Only the pages that an answer fills take memory.
std::array<char, 4 << 20> buffer;

// Empty unless the path is the top of a mount. What lies below may be a mount point that awaits another pool.
std::optional<unsigned long long> mount_at(const char* path) {
  struct statx status {};
  if (statx(AT_FDCWD, path, AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC, STATX_MNT_ID, &status) != 0) return std::nullopt;
  const bool top = (status.stx_mask & STATX_MNT_ID) != 0 && (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
  return top ? std::optional(status.stx_mnt_id) : std::nullopt;
}

// The daemon's view does not depend on the caller's state folder.
std::string_view ask(const PlainCall& call) {
  constexpr time_t kPatience = 1;
  const auto mount = *call.filesystem == '/' ? mount_at(call.filesystem) : 0;
  const Fd daemon = mount ? connect_to_daemon(call.runtime_dir, kPatience) : Fd();
  if (!mount || !daemon) return {};
  const int length = snprintf(buffer.data(), buffer.size(),
                              R"({"command":"status-text","version":"%s","config":"%s","filesystem":"%s",)"
                              R"("mount":%llu,"json":%s})"
                              "\n",
                              TIERD_VERSION, call.config_file, call.filesystem, *mount, call.json ? "true" : "false");
  if (send(daemon.get(), buffer.data(), static_cast<size_t>(length), MSG_NOSIGNAL) != length) return {};
  const ssize_t received = recv(daemon.get(), buffer.data(), buffer.size(), MSG_WAITALL);
  return {buffer.data(), received > 0 ? static_cast<size_t>(received) : 0};
}

// An answer is a length, a space, the text and a newline. Any other is a refusal, or was cut short.
std::string_view text_in(std::string_view answer) {
  size_t length = 0;
  const char* stop = std::from_chars(answer.begin(), answer.end(), length).ptr;
  return static_cast<size_t>(answer.end() - stop) == length + 2 ? std::string_view(stop + 1, length) : "";
}

}  // namespace

bool print_status_by_shortcut(int argc, const char* const* argv) {
  const auto call = recognise_plain_call("status", {argv, argv + argc});
  const std::string_view text = call && geteuid() == 0 ? text_in(ask(*call)) : "";
  if (text.empty()) return false;
  signal(SIGPIPE, SIG_IGN);
  fwrite(text.data(), 1, text.size(), stdout);
  return true;
}

}  // namespace tierd
