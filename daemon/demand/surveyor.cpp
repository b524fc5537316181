#include "demand/surveyor.hpp"

#include "policies/advice/claims_advice.hpp"
#include "pool/layout_reader.hpp"

namespace tierd {

Surveyor::Surveyor(Store store, FileMode mode, std::function<bool()> stopping, std::optional<FileCommand> command)
    : files{std::move(store), mode, std::move(stopping), std::move(command)} {
  sources_.push_back(metadata_source());
  sources_.push_back(small_source());
  sources_.push_back(fast_source(files));
  sources_.push_back(hot_source(files));
}

Survey Surveyor::take(const Pool& pool, const ReadOptions& options) {
  Survey survey{read_pool(pool, files.store, options)};
  try {
    if (survey.layout) settle(survey, options);
  } catch (const Error&) {
    // The trees of a filesystem that went read-only may be damaged, and all else about it is still worth showing.
    if (pool.filesystem.writable()) throw;
    survey.layout.reset();
  }
  return survey;
}

void Surveyor::settle(Survey& survey, const ReadOptions& options) {
  const PoolConfig& config = survey.pool.config;
  const Btrfs btrfs(survey.pool.filesystem);
  Layout& layout = survey.layout.value();
  std::vector<Demand> demands;
  const auto settle_demands = [&]() -> const Claims& {
    const auto budget = config.data ? std::optional(config.data->budget) : std::nullopt;
    return survey.claims = settle_claims(layout, demands, {budget, files.writes_left, survey.memory.evicting});
  };
  const Poll poll{survey,       btrfs,         config.data.value_or(DataSettings{}), layout, survey.memory,
                  survey.files, settle_demands};
  survey.files.has_empty_home = survey.has_empty_home;
  files.prepare(poll, survey.warnings);
  for (const auto& source : sources_) {
    if (const auto demand = source->poll(poll)) demands.push_back(*demand);
  }
  survey.awaits_extents = poll.settings.small && std::ranges::count(layout.chunks, 0U, &Chunk::used) > 0;
  settle_demands();
  for (const auto& source : sources_) {
    const auto revised = source->revise(poll, survey.claims);
    if (revised) *std::ranges::find(demands, revised->claim, &Demand::claim) = *revised;
    if (revised) settle_demands();
  }
  files.conclude(poll, survey.claims);
  survey.memory.evicting = survey.claims.evicting;
  look_up_strays(btrfs, layout, options.before_step);

  if (survey.conditions.mixed_block_groups || config.placement == Placement::off) return;
  survey.advice = advise(layout, survey.trusts_hints, survey.conditions.mount, survey.read_policies.modes.size() > 1);
  std::ranges::move(advise_on_claims(layout, survey.claims, survey.files), std::back_inserter(survey.advice));
}

}  // namespace tierd
