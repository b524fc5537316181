#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tierd {

std::string trimmed(std::string_view text);
std::string lower_case(std::string text);
std::vector<std::string> split(std::string_view text, char separator);
std::vector<std::string> words(std::string_view text);
std::optional<uint64_t> parse_number(std::string_view text);  // decimal, or hex after 0x

// Escapes control characters and broken UTF-8, so that a label cannot forge a line or drive a terminal.
std::string printable(std::string_view text);
size_t columns(std::string_view text);
std::string wrapped(std::string_view text, const std::string& first_prefix, size_t indent);
std::string shell_quoted(const std::string& text);

std::optional<std::string> nearest_word(const std::string& typo, const std::vector<std::string>& known);

}  // namespace tierd
