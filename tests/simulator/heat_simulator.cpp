#include "tests/simulator/heat_simulator.hpp"

#include <cmath>

namespace tierd {

double HeatSimulator::run(Seconds duration, double reads_per_second, const Load& load) {
  const auto period = static_cast<size_t>(std::ceil(reads_per_second / tunables::kHeatSamplesPerSecond));
  size_t samples = 0;
  size_t served = 0;
  Seconds next_choice = now_ + tunables::kHeatChoiceInterval;
  for (size_t count = 0; real(count) < duration * reads_per_second; ++count) {
    now_ += 1 / reads_per_second;
    const Read read = load(random_);
    if (count % period != 0) continue;
    const Region region = table_.note({{5, read.file}, read.offset, read.length, real(period), now_});
    ++samples;
    served += table_.regions().at(region).promoted ? 1 : 0;
    if (now_ < next_choice) continue;
    next_choice = now_ + tunables::kHeatChoiceInterval;
    choose();
  }
  return real(served) / real(samples);
}

Bytes HeatSimulator::on_ssds() const {
  Bytes total = kept_by_snapshots_;
  for (const auto& [region, heat] : table_.regions()) total += heat.promoted ? size_of(region) : 0;
  return total;
}

// As the daemon does, it chooses anew after each step.
void HeatSimulator::choose() {
  table_.cool(now_);
  for (bool moved = true; moved;) {
    std::vector<Candidate> candidates;
    for (const auto& [region, heat] : table_.regions()) {
      const Bytes size = size_of(region);
      if (heat.is_reread() || heat.promoted)
        candidates.push_back({region, heat, {{{0, heat.promoted ? 0 : size}}, heat.promoted ? size : 0}});
    }
    const Bytes wanted = worth_promoting(candidates).total();
    FileClaim claim{.held = on_ssds()};
    claim.granted[SizeClass::medium] = std::min({wanted, budget_ - claim.held, writes_left});
    if (claim.granted.total() < wanted)
      claim.limit = claim.granted.total() == writes_left ? ClaimLimit::daily_writes : ClaimLimit::budget;

    const HotChoice choice = choose_hot(candidates, claim, writes_left, now_);
    was_crowded |= choice.crowded;
    for (const Candidate& cooled : choice.demote) {
      table_.set_promoted(cooled.region, false);
      kept_by_snapshots_ += snapshots_keep_copies ? size_of(cooled.region) : 0;
    }
    for (const Candidate& hot : choice.demote.empty() ? choice.promote : std::vector<Candidate>{}) {
      table_.set_promoted(hot.region, true);
      written_ += size_of(hot.region);
      writes_left -= size_of(hot.region);
    }
    moved = !choice.demote.empty();
  }
}

}  // namespace tierd
