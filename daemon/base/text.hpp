#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "policies/core/escaping.hpp"

namespace tierd {

std::string trimmed(std::string_view text);
std::string lower_case(const std::string& text);
std::vector<std::string> split(std::string_view text, char separator);
std::vector<std::string> words(std::string_view text);
std::optional<uint64_t> parse_number(std::string_view text);  // decimal, or hex after 0x

// Never breaks or alters a `command`, so that it can be pasted.
std::string wrapped(std::string_view text, const std::string& first_prefix, size_t indent);

std::optional<std::string> nearest_word(const std::string& typo, const std::vector<std::string>& known);

}  // namespace tierd
