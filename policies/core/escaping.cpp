#include "policies/core/escaping.hpp"

#include <algorithm>

namespace tierd {
namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80; }

// The length of the printable UTF-8 character at the front, or 0.
size_t printable_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return first >= 0x20 && first != 0x7f ? 1 : 0;
  const size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
  if (first < 0xc2 || first > 0xf4 || text.size() < length) return 0;
  if (!std::ranges::all_of(text.substr(1, length - 1), continues_character)) return 0;
  const auto second = static_cast<unsigned char>(text[1]);
  const bool control_or_overlong =
      ((first == 0xc2 || first == 0xe0) && second < 0xa0) || (first == 0xf0 && second < 0x90);
  const bool beyond_unicode = (first == 0xed && second >= 0xa0) || (first == 0xf4 && second >= 0x90);
  return control_or_overlong || beyond_unicode ? 0 : length;
}

std::string hex_escape(char byte) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  const auto value = static_cast<unsigned char>(byte);
  return {'\\', 'x', kDigits[value / 16], kDigits[value % 16]};
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    safe += length == 0 ? hex_escape(text[0]) : std::string(text.substr(0, length));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return safe;
}

size_t columns(std::string_view text) {
  return text.size() - static_cast<size_t>(std::ranges::count_if(text, continues_character));
}

std::string shell_quoted(const std::string& text) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-=:+";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string::npos) return text;
  std::string quoted;
  if (printable(text) == text && text.find('`') == std::string::npos) {
    for (const char letter : text) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    return "'" + quoted + "'";
  }
  for (const char letter : text)
    quoted += kPlain.find(letter) == std::string_view::npos ? hex_escape(letter) : std::string(1, letter);
  return "$'" + quoted + "'";
}

}  // namespace tierd
