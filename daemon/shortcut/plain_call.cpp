#include "shortcut/plain_call.hpp"

#include <strings.h>

#include <algorithm>

namespace tierd {
namespace {

// Such a word needs no escape in JSON, and is no option.
bool is_plain(std::string_view word) {
  const auto special = [](unsigned char letter) { return letter < ' ' || letter == '"' || letter == '\\'; };
  return !word.empty() && !word.starts_with('-') && std::ranges::none_of(word, special);
}

// A bare word might be a command to the real parser.
bool names_a_filesystem(const char* word) {
  return is_plain(word) &&
         (word[0] == '/' || strncasecmp(word, "UUID=", 5) == 0 || strncasecmp(word, "LABEL=", 6) == 0);
}

}  // namespace

std::optional<PlainCall> recognise_plain_call(std::string_view command, std::span<const char* const> words) {
  const auto arguments = words.subspan(words.empty() ? 0 : 1);
  PlainCall call;
  bool after_command = false;
  for (auto at = arguments.begin(); at != arguments.end(); ++at) {
    const std::string_view word = *at;
    const char** value = word == "--config"        ? &call.config_file
                         : word == "--state-dir"   ? &call.state_dir
                         : word == "--runtime-dir" ? &call.runtime_dir
                                                   : nullptr;
    if (value != nullptr) {
      const bool repeated = std::find(arguments.begin(), at, word) != at;
      if (repeated || ++at == arguments.end() || !is_plain(*at)) return std::nullopt;
      *value = *at;
    } else if (word == command && !after_command) {
      after_command = true;
    } else if (word == "--json" && after_command) {
      call.json = true;
    } else if (after_command && *call.filesystem == '\0' && names_a_filesystem(*at)) {
      call.filesystem = *at;
    } else {
      return std::nullopt;
    }
  }
  return after_command ? std::optional(call) : std::nullopt;
}

}  // namespace tierd
