#include "base/text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>

namespace tierd {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";
constexpr size_t kScreenWidth = 80;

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

std::vector<std::string> words_and_commands(const std::string& text) {
  std::vector<std::string> found(1);
  bool in_command = false;
  for (size_t index = 0; index < text.size(); ++index) {
    if (text[index] == '`') in_command = !in_command && text.find('`', index + 1) != std::string::npos;
    if (text[index] == ' ' && !in_command) {
      found.emplace_back();
    } else {
      found.back() += text[index];
    }
  }
  std::erase(found, "");
  return found;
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

std::string wrapped(std::string_view text, const std::string& first_prefix, size_t indent) {
  std::string lines = first_prefix;
  size_t column = columns(first_prefix);
  size_t gap = 0;  // none before the first word
  for (const std::string& word : words_and_commands(printable(text))) {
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

std::optional<std::string> nearest_word(const std::string& typo, const std::vector<std::string>& known) {
  const std::string lowered = lower_case(typo.substr(0, 64));
  const auto distance = [&](const std::string& word) { return edit_distance(lowered, word); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end() || distance(*nearest) > std::max<size_t>(2, nearest->size() / 3)) return std::nullopt;
  return *nearest;
}

}  // namespace tierd
