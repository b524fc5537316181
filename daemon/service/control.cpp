#include "service/control.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>

#include "base/clock.hpp"
#include "base/control_socket.hpp"
#include "base/error.hpp"
#include "base/files.hpp"

namespace tierd {
namespace {

constexpr size_t kLongestRequest = 4096;

std::optional<std::string> receive_line(const Fd& socket, size_t longest, Seconds patience) {
  std::string line;
  std::array<char, 16384> buffer{};
  for (const Seconds deadline = uptime() + patience; !line.ends_with('\n');) {
    const ssize_t count = recv(socket.get(), buffer.data(), buffer.size(), 0);
    if (count <= 0 || line.size() > longest || uptime() > deadline) return std::nullopt;
    line.append(buffer.data(), static_cast<size_t>(count));
  }
  return line;
}

}  // namespace

ControlServer::ControlServer(const std::string& runtime_dir, Answerer answer) : answer_(std::move(answer)) {
  make_directories(runtime_dir);
  directory_ = open_folder(runtime_dir);
  lock_ = Fd(openat(directory_.get(), "daemon.lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!lock_) fail_with_errno("cannot use the runtime folder " + runtime_dir);
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0)
    throw Error("another tierd daemon is already running in " + runtime_dir);
  unlinkat(directory_.get(), kSocketName, 0);
  listener_ = Fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_un address = socket_address_in(directory_);
  // Anyone may ask for the status; the answerer checks who asks for more.
  if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      fchmodat(directory_.get(), kSocketName, 0666, 0) != 0 || listen(listener_.get(), SOMAXCONN) != 0) {
    fail_with_errno("cannot listen in " + runtime_dir);
  }
  thread_ = std::thread([this] { serve(); });
}

ControlServer::~ControlServer() {
  closing_ = true;
  unlinkat(directory_.get(), kSocketName, 0);
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

void ControlServer::serve() {
  while (!closing_) {
    const Fd client(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    ucred peer{};
    socklen_t size = sizeof peer;
    if (!client || getsockopt(client.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) continue;
    set_timeouts(client, 1);
    if (const auto request = receive_line(client, kLongestRequest, 1))
      write_all(client.get(), answer_(*request, peer) + "\n");
  }
}

std::optional<std::string> ask_daemon(const std::string& runtime_dir, const std::string& request) {
  constexpr time_t kPatience = 10;
  const Fd connection = connect_to_daemon(runtime_dir.c_str(), kPatience);
  if (!connection) return std::nullopt;
  errno = 0;
  auto answer =
      write_all(connection.get(), request + "\n") ? receive_line(connection, 64 * MiB, kPatience) : std::nullopt;
  if (!answer && errno == EAGAIN) throw Error("the daemon in " + runtime_dir + " does not answer; see its log");
  return answer;
}

}  // namespace tierd
