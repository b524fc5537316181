#include "service/control.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <list>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/files.hpp"

namespace tierd {
namespace {

constexpr size_t kLongestRequest = 4096;
constexpr size_t kMostClients = 64;
constexpr Seconds kClientPatience = 10;

constexpr const char* kSocketName = "control";

// By way of the folder's descriptor, since a socket's path may be 107 bytes at most.
sockaddr_un socket_address_in(const Fd& directory) {
  sockaddr_un address{.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", directory.get(), kSocketName);
  return address;
}

void set_timeouts(const Fd& socket, time_t seconds) {
  const timeval limit{.tv_sec = seconds};
  setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

// Empty if no daemon runs.
Fd connect_to_daemon(const std::string& runtime_dir, time_t patience) {
  const Fd directory = open_folder(runtime_dir);
  if (!directory) return {};
  Fd connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  set_timeouts(connection, patience);
  const sockaddr_un address = socket_address_in(directory);
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) connection.close();
  return connection;
}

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
  listener_ = Fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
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

// No client can make another wait: each is served only as far as it can be without blocking.
void ControlServer::serve() {
  std::list<Client> clients;
  while (!closing_) {
    std::vector<pollfd> watched{{.fd = listener_.get(), .events = POLLIN}};
    for (const Client& client : clients)
      watched.push_back({.fd = client.socket.get(), .events = client.answered ? short{POLLOUT} : short{POLLIN}});
    poll(watched.data(), watched.size(), clients.empty() ? -1 : 1000);
    clients.remove_if([&](Client& client) { return !serve_a_little(client) || uptime() > client.deadline; });
    Client client{Fd(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)),
                  uptime() + kClientPatience};
    socklen_t size = sizeof client.peer;
    if (!client.socket || getsockopt(client.socket.get(), SOL_SOCKET, SO_PEERCRED, &client.peer, &size) != 0) continue;
    clients.push_back(std::move(client));
    // The oldest goes, and one of root's only if there are no others.
    if (clients.size() > kMostClients)
      clients.erase(std::ranges::min_element(clients, {}, [](const Client& c) { return c.peer.uid == 0; }));
  }
}

bool ControlServer::serve_a_little(Client& client) {
  std::string& text = client.text;
  if (!client.answered) {
    std::array<char, kLongestRequest> buffer{};
    const ssize_t count = recv(client.socket.get(), buffer.data(), buffer.size(), 0);
    if (count <= 0) return count < 0 && errno == EAGAIN;
    text.append(buffer.data(), static_cast<size_t>(count));
    if (!text.ends_with('\n')) return text.size() <= kLongestRequest;
    text = answer_(text, client.peer) + "\n";
    client.answered = true;
  }
  const ssize_t count = send(client.socket.get(), text.data(), text.size(), MSG_NOSIGNAL);
  if (count < 0) return errno == EAGAIN;
  return !text.erase(0, static_cast<size_t>(count)).empty();
}

std::optional<std::string> ask_daemon(const std::string& runtime_dir, const std::string& request) {
  constexpr time_t kPatience = 10;
  const Fd connection = connect_to_daemon(runtime_dir, kPatience);
  if (!connection) return std::nullopt;
  errno = 0;
  auto answer =
      write_all(connection.get(), request + "\n") ? receive_line(connection, 64 * MiB, kPatience) : std::nullopt;
  if (!answer && errno == EAGAIN) throw Error("the daemon in " + runtime_dir + " does not answer; see its log");
  return answer;
}

}  // namespace tierd
