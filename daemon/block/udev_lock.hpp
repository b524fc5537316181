#pragma once

#include <mutex>

namespace tierd {

// libudev's hash tables share one unguarded seed across all its contexts, so only one thread may be inside it.
inline std::unique_lock<std::mutex> lock_udev() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

}  // namespace tierd
