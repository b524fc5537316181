// Where the daemon listens, and how to get there. The front includes this, so it may call the C library alone.
#pragma once

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstdio>

#include "base/fd.hpp"

namespace tierd {

inline constexpr const char* kSocketName = "control";

// By way of the folder's descriptor, since a socket's path may be 107 bytes at most.
inline sockaddr_un socket_address_in(const Fd& directory) {
  sockaddr_un address{.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", directory.get(), kSocketName);
  return address;
}

inline void set_timeouts(const Fd& socket, time_t seconds) {
  const timeval limit{.tv_sec = seconds};
  setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

// Empty if no daemon runs.
inline Fd connect_to_daemon(const char* runtime_dir, time_t patience) {
  const Fd directory(open(runtime_dir, O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!directory) return {};
  Fd connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  set_timeouts(connection, patience);
  const sockaddr_un address = socket_address_in(directory);
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) connection.close();
  return connection;
}

}  // namespace tierd
