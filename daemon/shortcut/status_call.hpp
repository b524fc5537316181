// Recognises a plain `tierd status`. Whatever else is typed, right or wrong, is left to the real parser.
#pragma once

#include <optional>
#include <span>

#include "base/control_socket.hpp"

namespace tierd {

struct StatusCall {
  const char* config_file = "";
  const char* runtime_dir = kDefaultRuntimeDir;
  const char* filesystem = "";
  bool json = false;
};

// The arguments are those after the program's name.
std::optional<StatusCall> recognise_status_call(std::span<const char* const> arguments);

}  // namespace tierd
