// Sizes and times, and how they read to people.
#pragma once

#include <cstdint>
#include <string>

namespace tierd {

using Bytes = uint64_t;
using Seconds = double;

inline constexpr Bytes KiB = 1024;
inline constexpr Bytes MiB = 1024 * KiB;
inline constexpr Bytes GiB = 1024 * MiB;
inline constexpr Bytes TiB = 1024 * GiB;

inline constexpr Seconds kMinute = 60;
inline constexpr Seconds kHour = 60 * kMinute;
inline constexpr Seconds kDay = 24 * kHour;

constexpr Bytes minus_or_zero(Bytes from, Bytes amount) { return from > amount ? from - amount : 0; }
constexpr Bytes round_down(Bytes value, Bytes unit) { return value / unit * unit; }
constexpr Bytes round_up(Bytes value, Bytes unit) { return round_down(value + unit - 1, unit); }
constexpr double real(uint64_t count) { return static_cast<double>(count); }

constexpr Bytes share_of(Bytes whole, double share) { return static_cast<Bytes>(real(whole) * share); }

std::string decimal(double value, int places);
std::string size_text(Bytes size);
std::string duration_text(Seconds duration);
std::string percent_text(double fraction);
std::string counted(size_t count, const std::string& noun);

}  // namespace tierd
