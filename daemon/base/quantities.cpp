#include "base/quantities.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <map>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tierd {
namespace {

struct Term {
  double number = 0;
  std::string unit;
};

// "1h 30m" as {1, "h"}, {30, "m"}. Empty if it is anything else.
std::vector<Term> terms(const std::string& text) {
  const std::string lowered = lower_case(trimmed(text));
  std::vector<Term> found;
  for (size_t at = 0; at < lowered.size();) {
    const size_t unit_at = std::min(lowered.find_first_not_of("0123456789.", at), lowered.size());
    const size_t next = std::min(lowered.find_first_of("0123456789.", unit_at), lowered.size());
    Term term{.unit = trimmed(lowered.substr(unit_at, next - unit_at))};
    const auto [stop, error] = std::from_chars(lowered.data() + at, lowered.data() + unit_at, term.number);
    if (error != std::errc{} || stop != lowered.data() + unit_at) return {};
    found.push_back(term);
    at = next;
  }
  return found;
}

std::optional<double> size_unit(const std::string& unit) {
  if (unit == "b") return 1;
  const size_t power = unit.empty() ? std::string::npos : std::string_view("kmgtp").find(unit[0]);
  if (power == std::string::npos) return std::nullopt;
  const std::string rest = unit.substr(1);
  if (!rest.empty() && rest != "i" && rest != "ib" && rest != "b") return std::nullopt;
  return std::pow(rest == "b" ? 1000 : 1024, power + 1);
}

}  // namespace

Bytes parse_size(const std::string& text) {
  const auto parts = terms(text);
  if (parts.size() == 1) {
    const Term& term = parts.front();
    // A small bare number is more likely a forgotten unit than a count of bytes.
    const bool plainly_bytes = term.unit.empty() && (term.number == 0 || term.number >= 4096);
    const auto unit = plainly_bytes ? 1 : size_unit(term.unit);
    if (unit && term.number * *unit < real(MiB * TiB)) return static_cast<Bytes>(term.number * *unit);
  }
  throw UsageError("'" + text + "' is not a size such as 512M or 10 GiB");
}

Seconds parse_duration(const std::string& text) {
  static const std::map<std::string, Seconds> units{
      {"ms", 0.001},        {"s", 1},       {"sec", 1},       {"second", 1},
      {"seconds", 1},       {"m", kMinute}, {"min", kMinute}, {"minute", kMinute},
      {"minutes", kMinute}, {"h", kHour},   {"hour", kHour},  {"hours", kHour},
      {"d", kDay},          {"day", kDay},  {"days", kDay},   {"w", 7 * kDay}};
  const auto parts = terms(text);
  if (parts.size() == 1 && parts.front().unit.empty() && parts.front().number == 0) return 0;
  Seconds total = 0;
  bool valid = !parts.empty();
  for (const Term& term : parts) {
    const auto unit = units.find(term.unit);
    valid = valid && unit != units.end();
    if (valid) total += term.number * unit->second;
  }
  if (!valid || total > 3650 * kDay)
    throw UsageError("'" + text + "' is not a time with a unit, such as 90s, 5m or 1h30m");
  return total;
}

double parse_percentage(const std::string& text) {
  const auto parts = terms(text);
  if (parts.size() != 1 || parts.front().unit != "%" || parts.front().number < 1 || parts.front().number > 100) {
    throw UsageError("'" + text + "' is not a share from 1% to 100%");
  }
  return parts.front().number / 100;
}

std::string exact_size(Bytes size) {
  for (const auto& [unit, suffix] : {std::pair(TiB, "TiB"), {GiB, "GiB"}, {MiB, "MiB"}, {KiB, "KiB"}}) {
    if (size > 0 && size % unit == 0) return fmt::format("{}{}", size / unit, suffix);
  }
  return fmt::format("{}B", size);
}

std::string exact_duration(Seconds duration) {
  for (const auto& [unit, suffix] : {std::pair(kDay, "d"), {kHour, "h"}, {kMinute, "m"}}) {
    if (duration > 0 && std::fmod(duration, unit) == 0) return fmt::format("{:.0f}{}", duration / unit, suffix);
  }
  return std::fmod(duration, 1) == 0 ? fmt::format("{:.0f}s", duration) : fmt::format("{:.0f}ms", duration * 1000);
}

}  // namespace tierd
