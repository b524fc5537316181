#include "policies/core/units.hpp"

#include <array>
#include <charconv>

namespace tierd {

std::string decimal(double value, int places) {
  std::array<char, 64> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, places).ptr};
}

std::string size_text(Bytes size) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = real(size);
  size_t unit = 0;
  for (; value >= 1024; ++unit) value /= 1024;
  return decimal(value, unit == 0 || value >= 100 ? 0 : 1) + " " + units.at(unit);
}

std::string duration_text(Seconds duration) {
  if (duration < 9.95) return decimal(duration, 1) + " s";
  if (duration < 2 * kMinute) return decimal(duration, 0) + " s";
  if (duration < 2 * kHour) return decimal(duration / kMinute, 0) + " min";
  if (duration < 2 * kDay) return decimal(duration / kHour, 1) + " h";
  return decimal(duration / kDay, 1) + " days";
}

std::string percent_text(double fraction) { return decimal(100 * fraction, 0) + "%"; }

std::string counted(size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace tierd
