#include "config/window.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policies/core/names.hpp"

namespace tierd {
namespace {

std::optional<size_t> day_of(const std::string& word) {
  constexpr std::array<std::string_view, 7> days{"monday", "tuesday",  "wednesday", "thursday",
                                                 "friday", "saturday", "sunday"};
  const auto* day =
      std::ranges::find_if(days, [&](std::string_view full) { return word.size() >= 3 && full.starts_with(word); });
  return day == days.end() ? std::nullopt : std::optional(static_cast<size_t>(day - days.begin()));
}

bool read_days(const std::string& text, Window& window) {
  for (const std::string& range : split(text, ',')) {
    const auto ends = split(range, '-');
    const auto first = day_of(ends.front());
    const auto last = day_of(ends.back());
    if (!first || !last || ends.size() > 2) return false;
    for (size_t day = *first; window.days.set(day), day != *last;) day = (day + 1) % 7;
  }
  return true;
}

std::optional<Seconds> time_of(const std::string& text) {
  const auto parts = split(text, ':');
  const uint64_t hours = parse_number(parts.front()).value_or(99);
  const uint64_t minutes = parts.size() == 2 ? parse_number(parts.back()).value_or(99) : 99;
  const Seconds time = real(hours) * kHour + real(minutes) * kMinute;
  return minutes < 60 && time <= kDay ? std::optional(time) : std::nullopt;
}

}  // namespace

Window parse_window(const std::string& text) {
  std::string packed = join(words(lower_case(text)), "");
  const size_t digit = std::min(packed.find_first_of("0123456789"), packed.size());
  Window window{.text = text};
  if (digit == 0) window.days.set();
  const auto ends = split(digit == packed.size() ? "00:00-24:00" : packed.substr(digit), '-');
  const auto opens = time_of(ends.front());
  const auto closes = time_of(ends.back());
  if (packed.empty() || (digit > 0 && !read_days(packed.substr(0, digit), window)) || ends.size() != 2 || !opens ||
      !closes) {
    throw UsageError("'" + text + "' is not a window such as 22:00-06:00, mon-fri 01:00-05:00 or sat,sun");
  }
  window.opens = *opens;
  window.closes = *closes;
  return window;
}

}  // namespace tierd
