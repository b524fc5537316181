// Recognises a plain `tierd status` or `tierd plan`. Whatever else is typed, right or wrong, is left to the real
// parser.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/folders.hpp"

namespace tierd {

struct PlainCall {
  const char* config_file = "";
  const char* state_dir = kDefaultStateDir;
  const char* runtime_dir = kDefaultRuntimeDir;
  const char* filesystem = "";
  bool json = false;
};

// The words begin with the program's name.
std::optional<PlainCall> recognise_plain_call(std::string_view command, std::span<const char* const> words);

}  // namespace tierd
