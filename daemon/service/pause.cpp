#include "service/pause.hpp"

#include <cmath>

#include "base/clock.hpp"
#include "base/text.hpp"

namespace tierd {
namespace {

// "SET_AT UNTIL" in milliseconds. Of a filesystem's own and the one for all, the later set counts.
constexpr const char* kKey = "pause";

std::pair<uint64_t, Seconds> entry_in(const Facts& facts) {
  const auto fields = words(fact(facts, kKey));
  if (fields.size() != 2) return {0, 0};
  const auto until = parse_number(fields[1]);
  return {parse_number(fields[0]).value_or(0), until ? real(*until) / 1000 : kUntilResumed};
}

}  // namespace

std::optional<Seconds> pause_of(const Facts& own, const Facts& of_every_filesystem) {
  const Seconds until = std::max(entry_in(own), entry_in(of_every_filesystem)).second;
  return until > wall_time() ? std::optional(until) : std::nullopt;
}

void set_pause(const Store& store, const std::string& scope, std::optional<Seconds> until) {
  const std::string end = until == kUntilResumed ? "resumed" : decimal(until.value_or(0) * 1000, 0);
  // Later than every other, even if one of those was set while the clock was fast.
  auto set_at = static_cast<uint64_t>(wall_time() * 1000);
  for (const auto& other : store.in_every_scope(kKey))
    set_at = std::max(set_at, entry_in({{kKey, other.second}}).first + 1);
  store.remember(scope, {{kKey, std::to_string(set_at) + " " + end}});
}

std::string pause_text(Seconds until) {
  return std::isinf(until) ? "until `tierd resume`" : "until " + local_time_text(until);
}

}  // namespace tierd
