#include "demand/surveyor.hpp"

#include "base/clock.hpp"
#include "files/obstacles.hpp"
#include "policies/advice/claims_advice.hpp"
#include "pool/layout_reader.hpp"

namespace tierd {

// A source asks for another round when it learns that its chunks do not fit, or that it must not rewrite.
constexpr int kMostRounds = 6;

Surveyor::Surveyor(Store store, FileMode mode, std::function<bool()> stopping, std::optional<FileCommand> command)
    : files{std::move(store), mode, std::move(stopping), std::move(command)} {
  sources_.push_back(metadata_source());
  sources_.push_back(fast_source(files));
  sources_.push_back(small_source(files));
  sources_.push_back(hot_source(files));
  sources_.push_back(writes_source(files));
}

Survey Surveyor::take(const Pool& pool, const ReadOptions& options) {
  const Seconds began = uptime();
  Survey survey{read_pool(pool, files.store, options)};
  try {
    if (survey.layout) settle(survey, options);
  } catch (const Error&) {
    // The trees of a filesystem that went read-only may be damaged, and all else about it is still worth showing.
    if (pool.filesystem.writable()) throw;
    survey.layout.reset();
  }
  files.note_survey(uptime() - began);
  return survey;
}

void Surveyor::poll_sources(Survey& survey, const Poll& poll) {
  std::vector<Demand> demands;
  for (const auto& source : sources_) {
    if (const auto demand = source->poll(poll)) demands.push_back(*demand);
  }
  const auto& settings = survey.pool.config.data;
  if (settings && (settings->writes || settings->small || !settings->fast.empty()))
    survey.files.no_write_room = obstacle_to_write_room(survey, poll.btrfs);
  const auto settle_demands = [&] {
    Bytes free = survey.free_space.value_or(0);
    for (const Chunk& chunk : poll.layout.chunks) free += chunk.contents.held;
    survey.claims = settle_claims(poll.layout, demands,
                                  {settings ? std::optional(settings->budget) : std::nullopt, files.writes_left,
                                   survey.memory.evicting, free, survey.floor.free, !survey.files.no_write_room});
  };
  settle_demands();
  for (const auto& source : sources_) {
    const auto revised = source->revise(poll, survey.claims);
    if (revised) *std::ranges::find(demands, revised->claim, &Demand::claim) = *revised;
    if (revised) settle_demands();
  }
  files.conclude(poll, survey.claims);
}

void Surveyor::settle(Survey& survey, const ReadOptions& options) {
  const PoolConfig& config = survey.pool.config;
  const Btrfs btrfs(survey.pool.filesystem);
  Layout& layout = survey.layout.value();
  bool has_census = survey.conditions.mixed_block_groups;
  bool must_poll_again = true;
  const auto take_census = [&] {
    if (!std::exchange(has_census, true)) census_.take(btrfs, layout, files.held_gaps.get());
  };
  const Poll poll{survey,      btrfs,         config.data.value_or(DataSettings{}),
                  layout,      survey.memory, survey.files,
                  take_census, census_,       must_poll_again};
  survey.files.has_empty_home = survey.has_empty_home;
  files.prepare(poll, survey.warnings);
  const FileWork prepared = survey.files;
  for (int round = 0; std::exchange(must_poll_again, false) && round < kMostRounds; ++round) {
    survey.files = prepared;
    poll_sources(survey, poll);
  }
  if (census_.has_more_to_appraise()) files.look_again_at = uptime() + kMinute;
  survey.awaits_extents = poll.settings.small && std::ranges::any_of(layout.chunks, [](const Chunk& chunk) {
                            return chunk.used + chunk.contents.held == 0;
                          });
  survey.memory.evicting = survey.claims.evicting;
  look_up_strays(btrfs, layout, options.before_step);

  if (survey.conditions.mixed_block_groups || config.placement == Placement::off) return;
  survey.advice = advise(layout, survey.trusts_hints, survey.conditions.mount, survey.read_policies.modes.size() > 1);
  std::ranges::move(advise_on_claims(layout, survey.claims, survey.files), std::back_inserter(survey.advice));
}

}  // namespace tierd
