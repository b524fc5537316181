#include "pool/pause.hpp"

#include <cmath>

#include "base/clock.hpp"

namespace tierd {

std::optional<Seconds> pause_of(const PoolMemory& own, const PoolMemory& of_every_filesystem) {
  const Seconds until = std::max(own.pause, of_every_filesystem.pause).value_or(PauseRecord{}).until;
  return until > wall_time() ? std::optional(until) : std::nullopt;
}

void set_pause(const Store& store, const std::string& scope, std::optional<Seconds> until) {
  // Later than every other, even if one of those was set while the clock was fast.
  auto order = static_cast<uint64_t>(wall_time() * 1000);
  for (const auto& other : store.memories())
    order = std::max(order, other.second.pause.value_or(PauseRecord{}).order + 1);
  store.save(scope, {}, {.pause = PauseRecord{order, until.value_or(0)}});
}

std::string pause_text(Seconds until) {
  return std::isinf(until) ? "until `tierd resume`" : "until " + local_time_text(until);
}

}  // namespace tierd
