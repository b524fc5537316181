#include "policies/reads/chooser.hpp"

#include <bit>
#include <utility>

#include "policies/reads/tunables.hpp"

namespace tierd {
namespace {

using namespace tunables;

constexpr double kLargeGain = 3;
constexpr Seconds kRoundRobinTenure = 10 * kMinute;
constexpr Seconds kLookInterval = 0.9;

bool alike(double readers, double other) { return std::max(readers, other) < 1.5 * std::min(readers, other) + 0.5; }

// A turn as long as one read spreads concurrent readers evenly, and splits no read.
ReadPolicy round_robin_for(double read_size) {
  return {"round-robin", std::bit_ceil(std::clamp(static_cast<Bytes>(read_size * 0.75), 4 * KiB, 4 * MiB))};
}

}  // namespace

std::optional<Switch> ReadChooser::decide(const ReadInputs& inputs) {
  const bool news = note_verdicts(inputs);
  const ReadPolicy usual = usual_policy(inputs.offered);
  // At first only the kernel's default gives way at once. Any other policy was somebody's choice.
  const bool from_default = std::exchange(first_, false) && inputs.offered.current.mode == "pid";
  if (std::exchange(starting_, false) || from_default) {
    trial_.reset();
    urgent_ = !sick_.empty();
    if (!urgent_ && inputs.offered.current != usual)
      return make_switch(inputs, usual, "usual", "it suits equal, healthy disks best");
  }
  if (inputs.balancing) trial_.reset();
  if (inputs.balancing && sick_.empty()) return std::nullopt;
  if (trial_) return check_trial(inputs, *trial_);
  if (!inputs.load.in_use()) leader_.reset();
  if (!inputs.load.in_use() || (!news && inputs.now < next_look_)) return std::nullopt;
  next_look_ = inputs.now + kLookInterval;
  return choose(inputs);
}

// A new verdict makes what was learnt under the old ones worthless.
bool ReadChooser::note_verdicts(const ReadInputs& inputs) {
  std::vector<std::pair<DevId, Health>> sick;
  for (const auto& [id, device] : inputs.health) {
    if (device.sick()) sick.emplace_back(id, device.health());
  }
  if (sick == sick_) return false;
  urgent_ = !sick.empty();
  just_recovered_ = sick.empty();
  sick_ = std::move(sick);
  trial_.reset();
  for (auto& entry : bans_) entry.second.until = 0;
  return true;
}

std::optional<Switch> ReadChooser::check_trial(const ReadInputs& inputs, Trial& trial) {
  if (inputs.now - trial.began <= kSettleTime + kCloseWatchInterval) return std::nullopt;
  trial.after.add(inputs.health);
  if (trial.after.elapsed < kCheckTime - kCloseWatchInterval) return std::nullopt;
  const Trial done = trial;
  trial_.reset();
  const double limit = done.gain_expected ? 0.95 : 1.3;
  const bool came = done.after.mean_latency() < limit * done.before.mean_latency() ||
                    done.after.felt_latency() < limit * done.before.felt_latency();
  const bool comparable = done.after.reads >= kSuspectReads && alike(done.before.readers(), done.after.readers());
  if (came || !comparable || !inputs.offered.has(done.from.mode) || !may_switch(inputs, true)) return std::nullopt;

  Ban& ban = bans_[inputs.offered.current.text()];
  ban.length = std::clamp(2 * ban.length, kFirstBan, kDay);
  ban.until = inputs.now + ban.length;
  ban.readers = done.after.readers();
  Switch back =
      make_switch(inputs, done.from, "no-gain",
                  "under " + inputs.offered.current.text() + " reads took " + latency_text(done.after.mean_latency()) +
                      ", against " + latency_text(done.before.mean_latency()) + " before");
  back.event.numbers = {{"latency_before_ms", done.before.mean_latency() / kMillisecond},
                        {"latency_after_ms", done.after.mean_latency() / kMillisecond}};
  return back;
}

// Best first. Among equals, the usual policy comes before the others, and a pin last.
std::vector<ReadChooser::Candidate> ReadChooser::candidates(const ReadInputs& inputs, const ReadModel& model) const {
  std::vector<ReadPolicy> policies{usual_policy(inputs.offered)};
  if (policies.front().mode != "pid") policies.emplace_back();
  if (inputs.offered.has("round-robin")) policies.push_back(round_robin_for(inputs.load.read_size()));
  for (const auto& [id, device] : inputs.health) {
    if (inputs.offered.has("devid") && device.health() != Health::missing) policies.push_back({"devid", id});
  }
  std::vector<Candidate> ranked;
  for (const ReadPolicy& policy : policies) {
    const auto ban = bans_.find(policy.text());
    if (ban != bans_.end() && inputs.now < ban->second.until && alike(ban->second.readers, model.readers())) continue;
    ranked.push_back({policy, model.slowest_rate(policy)});
    if (ranked.back().rate > 1.01 * ranked.front().rate) std::swap(ranked.front(), ranked.back());
  }
  return ranked;
}

std::optional<Switch> ReadChooser::choose(const ReadInputs& inputs) {
  const ReadPolicy& current = inputs.offered.current;
  const ReadModel model(inputs.load.model_disks(inputs.health), inputs.mirrors, current);
  const auto ranked = candidates(inputs, model);
  const double rate = model.slowest_rate(current);
  if (ranked.empty() || rate <= 0) return std::nullopt;

  Candidate best = ranked.front();
  const ReadPolicy usual = usual_policy(inputs.offered);
  const auto shared = std::ranges::find(ranked, usual, &Candidate::policy);
  const bool on_tenure =
      current.mode == "round-robin" && !switches_.empty() && inputs.now - switches_.back() < kRoundRobinTenure;
  const bool gains = best.rate > rate * (sick_.empty() ? kClearGain : kClearGainWhenSick);
  const bool shares = sick_.empty() && current != usual && shared != ranked.end() &&
                      shared->rate >= kGoodEnoughToShare * best.rate && shared->rate >= kGoodEnoughToShare * rate;
  if (shares) best = *shared;
  const bool urgent = std::exchange(urgent_, false);
  // A recovery has had to last already.
  const bool at_once = (std::exchange(just_recovered_, false) && shares) || urgent;
  if (best.policy == current || !(gains || (shares && !on_tenure))) {
    leader_.reset();
    return std::nullopt;
  }
  const bool too_soon =
      !at_once && (!has_lasted(best.policy, best.rate / rate, inputs.now) ||
                   std::ranges::any_of(inputs.health, [](const auto& entry) { return entry.second.awaits_verdict(); }));
  if (too_soon || !may_switch(inputs, urgent)) return std::nullopt;

  std::string why =
      "the slowest reader should get " + decimal(best.rate, 0) + " reads a second instead of " + decimal(rate, 0);
  if (!sick_.empty())
    why = "devid " + std::to_string(sick_.front().first) + " is " + name(sick_.front().second) + "; " + why;
  if (shares) why = "the disks are alike and healthy, so they share the reads";
  Switch chosen = make_switch(inputs, best.policy, shares ? "share" : sick_.empty() ? "gain" : "avoid", why);
  chosen.event.numbers = {{"rate_before", rate}, {"rate_predicted", best.rate}, {"readers", model.readers()}};
  const bool stalled = std::ranges::any_of(sick_, [](const auto& entry) { return entry.second == Health::stalled; });
  // Readers of a sick disk are not sent back to it, whatever the figures say.
  if (!stalled && (sick_.empty() || current.follows_queues() ||
                   model.share_of(sick_.front().first, best.policy) > kNegligibleShare)) {
    trial_ = {current, inputs.now, !shares && best.rate > kClearGain * model.present_rate(), inputs.load.lately()};
  }
  return chosen;
}

bool ReadChooser::has_lasted(const ReadPolicy& policy, double gain, Seconds now) {
  if (!leader_ || leader_->first != policy) leader_ = {policy, now};
  return now - leader_->second >= (gain >= kLargeGain ? kLargeGainMustLast : kGainMustLast) - kCloseWatchInterval / 2;
}

bool ReadChooser::may_switch(const ReadInputs& inputs, bool urgent) {
  while (!switches_.empty() && inputs.now - switches_.front() > kHour) switches_.pop_front();
  const bool flapping = std::ranges::any_of(inputs.health, [](const auto& entry) { return entry.second.flaps(); });
  const size_t allowed = flapping ? kSwitchesPerHourWhenFlapping : kSwitchesPerHour;
  return switches_.size() + (urgent ? 0 : kSwitchesKeptForSickness) < allowed;
}

Switch ReadChooser::make_switch(const ReadInputs& inputs, const ReadPolicy& to, const char* cause,
                                const std::string& why) {
  switches_.push_back(inputs.now);
  leader_.reset();
  reason_ = why;
  return {
      to,
      {"read-policy", cause, "switched reads from " + inputs.offered.current.text() + " to " + to.text() + ": " + why}};
}

}  // namespace tierd
