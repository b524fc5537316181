#include "base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>

namespace tierd {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";
constexpr size_t kScreenWidth = 80;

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

size_t edit_distance(const std::string& from, const std::string& to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t index = 1; index < row.size(); ++index) {
      const size_t best = std::min({row[index] + 1, row[index - 1] + 1, diagonal + (letter == to[index - 1] ? 0 : 1)});
      diagonal = row[index];
      row[index] = best;
    }
  }
  return row.back();
}

}  // namespace

std::string trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(kSpaces);
  if (first == std::string_view::npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(kSpaces) - first + 1));
}

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

std::vector<std::string> words(std::string_view text) {
  std::vector<std::string> found;
  for (size_t start = text.find_first_not_of(kSpaces); start != std::string_view::npos;) {
    const size_t stop = text.find_first_of(kSpaces, start);
    found.emplace_back(text.substr(start, stop - start));
    start = text.find_first_not_of(kSpaces, stop);
  }
  return found;
}

std::optional<uint64_t> parse_number(std::string_view text) {
  const bool hex = text.starts_with("0x");
  if (hex) text.remove_prefix(2);
  uint64_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value, hex ? 16 : 10);
  return error == std::errc{} && stop == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    if (length == 0) safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    safe += text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return safe;
}

size_t columns(std::string_view text) {
  return text.size() - static_cast<size_t>(std::ranges::count_if(text, continues_character));
}

std::string wrapped(std::string_view text, const std::string& first_prefix, size_t indent) {
  std::string lines = first_prefix;
  size_t column = columns(first_prefix);
  size_t gap = 0;  // none before the first word
  for (const std::string& word : words(printable(text))) {
    const size_t width = columns(word);
    if (gap > 0 && column + gap + width > kScreenWidth) {
      lines += '\n';
      column = 0;
      gap = indent;
    }
    lines.append(gap, ' ').append(word);
    column += gap + width;
    gap = 1;
  }
  return lines + "\n";
}

std::string shell_quoted(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/._-=:+").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return text;
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

std::optional<std::string> nearest_word(const std::string& typo, const std::vector<std::string>& known) {
  const std::string lowered = lower_case(typo.substr(0, 64));
  const auto distance = [&](const std::string& word) { return edit_distance(lowered, word); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end() || distance(*nearest) > std::max<size_t>(2, nearest->size() / 3)) return std::nullopt;
  return *nearest;
}

}  // namespace tierd
