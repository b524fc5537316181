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

std::optional<Switch> ReadChooser::decide(const ReadScene& scene) {
  const bool news = note_verdicts(scene);
  const ReadPolicy usual = usual_policy(scene.offered);
  // At first only the kernel's default gives way at once. Any other policy was somebody's choice.
  const bool from_default = std::exchange(first_, false) && scene.offered.current.mode == "pid";
  if (std::exchange(starting_, false) || from_default) {
    trial_.reset();
    urgent_ = !sick_.empty();
    if (!urgent_ && scene.offered.current != usual)
      return make_switch(scene, usual, "usual", "it suits equal, healthy disks best");
  }
  if (scene.balancing) trial_.reset();
  if (scene.balancing && sick_.empty()) return std::nullopt;
  if (trial_) return check_trial(scene, *trial_);
  if (!scene.load.in_use()) leader_.reset();
  if (!scene.load.in_use() || (!news && scene.now < next_look_)) return std::nullopt;
  next_look_ = scene.now + kLookInterval;
  return choose(scene);
}

// A new verdict makes what was learnt under the old ones worthless.
bool ReadChooser::note_verdicts(const ReadScene& scene) {
  std::vector<std::pair<DevId, Health>> sick;
  for (const auto& [id, device] : scene.health) {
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

std::optional<Switch> ReadChooser::check_trial(const ReadScene& scene, Trial& trial) {
  if (scene.now - trial.began <= kSettleTime + kCloseWatchInterval) return std::nullopt;
  trial.after.add(scene.health);
  if (trial.after.elapsed < kCheckTime - kCloseWatchInterval) return std::nullopt;
  const Trial done = trial;
  trial_.reset();
  const double limit = done.gain_expected ? 0.95 : 1.3;
  const bool came = done.after.mean_latency() < limit * done.before.mean_latency() ||
                    done.after.felt_latency() < limit * done.before.felt_latency();
  const bool comparable = done.after.reads >= kSuspectReads && alike(done.before.readers(), done.after.readers());
  if (came || !comparable || !scene.offered.has(done.from.mode) || !may_switch(scene, true)) return std::nullopt;

  Ban& ban = bans_[scene.offered.current.text()];
  ban.length = std::clamp(2 * ban.length, kFirstBan, kDay);
  ban.until = scene.now + ban.length;
  ban.readers = done.after.readers();
  Switch back =
      make_switch(scene, done.from, "no-gain",
                  "under " + scene.offered.current.text() + " reads took " + latency_text(done.after.mean_latency()) +
                      ", against " + latency_text(done.before.mean_latency()) + " before");
  back.event.numbers = {{"latency_before_ms", done.before.mean_latency() / kMillisecond},
                        {"latency_after_ms", done.after.mean_latency() / kMillisecond}};
  return back;
}

// Best first. Among equals, the usual policy comes before the others, and a pin last.
std::vector<ReadChooser::Candidate> ReadChooser::candidates(const ReadScene& scene, const ReadModel& model) const {
  std::vector<ReadPolicy> policies{usual_policy(scene.offered)};
  if (policies.front().mode != "pid") policies.emplace_back();
  if (scene.offered.has("round-robin")) policies.push_back(round_robin_for(scene.load.read_size()));
  for (const auto& [id, device] : scene.health) {
    if (scene.offered.has("devid") && device.health() != Health::missing) policies.push_back({"devid", id});
  }
  std::vector<Candidate> ranked;
  for (const ReadPolicy& policy : policies) {
    const auto ban = bans_.find(policy.text());
    if (ban != bans_.end() && scene.now < ban->second.until && alike(ban->second.readers, model.readers())) continue;
    ranked.push_back({policy, model.slowest_rate(policy)});
    if (ranked.back().rate > 1.01 * ranked.front().rate) std::swap(ranked.front(), ranked.back());
  }
  return ranked;
}

std::optional<Switch> ReadChooser::choose(const ReadScene& scene) {
  const ReadPolicy& current = scene.offered.current;
  const ReadModel model(scene.load.model_disks(scene.health), scene.mirrors, current);
  const auto ranked = candidates(scene, model);
  const double rate = model.slowest_rate(current);
  if (ranked.empty() || rate <= 0) return std::nullopt;

  Candidate best = ranked.front();
  const ReadPolicy usual = usual_policy(scene.offered);
  const auto shared = std::ranges::find(ranked, usual, &Candidate::policy);
  const bool on_tenure =
      current.mode == "round-robin" && !switches_.empty() && scene.now - switches_.back() < kRoundRobinTenure;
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
      !at_once && (!has_lasted(best.policy, best.rate / rate, scene.now) ||
                   std::ranges::any_of(scene.health, [](const auto& entry) { return entry.second.awaits_verdict(); }));
  if (too_soon || !may_switch(scene, urgent)) return std::nullopt;

  std::string why =
      "the slowest reader should get " + decimal(best.rate, 0) + " reads a second instead of " + decimal(rate, 0);
  if (!sick_.empty())
    why = "devid " + std::to_string(sick_.front().first) + " is " + name(sick_.front().second) + "; " + why;
  if (shares) why = "the disks are alike and healthy, so they share the reads";
  Switch chosen = make_switch(scene, best.policy, shares ? "share" : sick_.empty() ? "gain" : "avoid", why);
  chosen.event.numbers = {{"rate_before", rate}, {"rate_predicted", best.rate}, {"readers", model.readers()}};
  const bool stalled = std::ranges::any_of(sick_, [](const auto& entry) { return entry.second == Health::stalled; });
  // Readers of a sick disk are not sent back to it, whatever the figures say.
  if (!stalled && (sick_.empty() || current.follows_queues() ||
                   model.share_of(sick_.front().first, best.policy) > kNegligibleShare)) {
    trial_ = {current, scene.now, !shares && best.rate > kClearGain * model.present_rate(), scene.load.lately()};
  }
  return chosen;
}

bool ReadChooser::has_lasted(const ReadPolicy& policy, double gain, Seconds now) {
  if (!leader_ || leader_->first != policy) leader_ = {policy, now};
  return now - leader_->second >= (gain >= kLargeGain ? kLargeGainMustLast : kGainMustLast) - kCloseWatchInterval / 2;
}

bool ReadChooser::may_switch(const ReadScene& scene, bool urgent) {
  while (!switches_.empty() && scene.now - switches_.front() > kHour) switches_.pop_front();
  const bool flapping = std::ranges::any_of(scene.health, [](const auto& entry) { return entry.second.flaps(); });
  const size_t allowed = flapping ? kSwitchesPerHourWhenFlapping : kSwitchesPerHour;
  return switches_.size() + (urgent ? 0 : kSwitchesKeptForSickness) < allowed;
}

Switch ReadChooser::make_switch(const ReadScene& scene, const ReadPolicy& to, const char* cause,
                                const std::string& why) {
  switches_.push_back(scene.now);
  leader_.reset();
  reason_ = why;
  return {
      to,
      {"read-policy", cause, "switched reads from " + scene.offered.current.text() + " to " + to.text() + ": " + why}};
}

}  // namespace tierd
