#include "policies/reads/read_policy.hpp"

#include <algorithm>
#include <charconv>

namespace tierd {

std::string ReadPolicy::text() const { return value ? mode + ":" + std::to_string(*value) : mode; }

bool OfferedPolicies::has(std::string_view mode) const { return std::ranges::find(modes, mode) != modes.end(); }

std::optional<ReadPolicy> parse_read_policy(std::string_view text) {
  const size_t colon = text.find(':');
  ReadPolicy policy{.mode = std::string(text.substr(0, colon))};
  if (policy.mode.empty()) return std::nullopt;
  if (colon == std::string_view::npos) return policy;
  const std::string_view digits = text.substr(colon + 1);
  uint64_t value = 0;
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc{} || stop != digits.data() + digits.size()) return std::nullopt;
  policy.value = value;
  return policy;
}

OfferedPolicies parse_offered_policies(std::string_view file) {
  OfferedPolicies offered;
  while (!file.empty()) {
    std::string_view word = file.substr(0, file.find_first_of(" \n"));
    file.remove_prefix(std::min(file.size(), word.size() + 1));
    const bool current = word.size() > 2 && word.front() == '[' && word.back() == ']';
    if (current) word = word.substr(1, word.size() - 2);
    const auto policy = parse_read_policy(word);
    if (!policy) continue;
    offered.modes.push_back(policy->mode);
    if (current) offered.current = *policy;
  }
  return offered;
}

ReadPolicy usual_policy(const OfferedPolicies& offered) {
  return {offered.has("queue-adaptive") ? "queue-adaptive" : offered.has("queue") ? "queue" : "pid"};
}

ReadPolicy nearest_policy(const ReadPolicy& wanted, const OfferedPolicies& offered) {
  if (offered.has(wanted.mode)) return wanted;
  for (const char* mode : {"queue-adaptive", "queue", "round-robin"}) {
    if (offered.has(mode)) return {mode};
  }
  return {};
}

std::optional<std::string> flaw_of(const ReadPolicy& policy) {
  if (policy.mode == "round-robin") {
    // The kernel divides by this number of sectors, in 32 bits.
    const Bytes run = policy.value.value_or(4 * KiB);
    if (run < 4 * KiB || run > GiB || run % (4 * KiB) != 0)
      return "round-robin takes a multiple of 4096 bytes, up to 1 GiB";
    return std::nullopt;
  }
  if (policy.mode == "devid") {
    if (policy.value.value_or(0) == 0) return "devid takes a device's number, as in devid:2";
    return std::nullopt;
  }
  if (policy.mode == "latency" || policy.mode == "latency-rr") return "its authors withdrew it after crashes";
  if (policy.mode != "pid" && policy.mode != "queue" && policy.mode != "queue-adaptive") {
    return "the policies are pid, round-robin[:BYTES], devid:N, queue and queue-adaptive";
  }
  if (policy.value) return policy.mode + " takes no value";
  return std::nullopt;
}

}  // namespace tierd
