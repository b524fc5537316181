#pragma once

#include <ctime>

#include "policies/core/units.hpp"

namespace tierd {

inline Seconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

inline Seconds uptime() { return read_clock(CLOCK_BOOTTIME); }  // goes on during suspend
inline Seconds wall_time() { return read_clock(CLOCK_REALTIME); }

inline std::string local_time_text(Seconds wall) {
  const auto whole = static_cast<time_t>(wall);
  tm local{};
  std::string text(32, '\0');
  text.resize(strftime(text.data(), text.size(), "%F %T", localtime_r(&whole, &local)));
  return text;
}

// A signal cuts it short.
inline void sleep_for(Seconds duration) {
  const auto whole = static_cast<time_t>(duration);
  const timespec time{whole, static_cast<long>((duration - static_cast<double>(whole)) * 1e9)};
  nanosleep(&time, nullptr);
}

// For code whose tests substitute the time.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Seconds uptime() const { return tierd::uptime(); }
  virtual Seconds wall_time() const { return tierd::wall_time(); }
  virtual Seconds time_suspended() const { return tierd::uptime() - read_clock(CLOCK_MONOTONIC); }
  virtual void sleep_for(Seconds duration) { tierd::sleep_for(duration); }
};

}  // namespace tierd
