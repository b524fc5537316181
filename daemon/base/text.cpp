#include "base/text.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace tierd {
namespace {

constexpr size_t kScreenWidth = 80;

bool is_space(char letter) { return std::string_view(" \t\r\n").find(letter) != std::string_view::npos; }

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

std::string trimmed(std::string_view text) { return boost::trim_copy_if(std::string(text), is_space); }

std::string lower_case(const std::string& text) { return boost::to_lower_copy(text); }

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  return boost::split(parts, text, [&](char letter) { return letter == separator; });
}

std::vector<std::string> words(std::string_view text) {
  std::vector<std::string> found;
  std::erase(boost::split(found, text, is_space, boost::token_compress_on), "");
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
