#include "files/hot_files.hpp"

#include "base/clock.hpp"

namespace tierd {
namespace {

Region region_of(const PendingFile& file) {
  const Bytes length = file.range.to - file.range.from;
  return {file.id, file.range.from / length, length};
}

std::set<Region> regions_of(const std::vector<PendingFile>& files) {
  std::set<Region> regions;
  for (const PendingFile& file : files) regions.insert(region_of(file));
  return regions;
}

// By the start of each hot chunk.
std::map<Bytes, Bytes> promoted_bytes(FileTree& tree, const Layout& layout, const Region& region) {
  std::map<Bytes, Bytes> bytes;
  tree.visit_extents(region.file, region.range(), [&](const FileExtent& extent) {
    if (const FileChunk* chunk = file_chunk_holding(layout, extent.address);
        extent.written && chunk != nullptr && chunk->claim == Claim::hot)
      bytes[chunk->start] += extent.length;
    return true;
  });
  return bytes;
}

RegionBytes measure(Inspector& up, Inspector& down, const Layout& layout, const Region& region) {
  const Rule rule = up.rules().rule_of(region.file);
  if (rule == Rule::chosen) return {};
  const auto ready = [](const PendingFile& file) { return file.is_ready() ? file.bytes : BytesByClass{}; };
  const PendingFile file = up.inspect(region.file, region.range());
  RegionBytes bytes{ready(file), 0, rule != Rule::slow, file.refused};
  const Sightings seen = up.take_sightings();
  for (const auto& [start, amount] : seen.to_relocate)
    bytes.refused += bytes.by_chunk.emplace_back(start, amount).second;
  bytes.by_chunk.insert(bytes.by_chunk.end(), seen.on_ssds.begin(), seen.on_ssds.end());
  for (const auto& [chunk, amount] : promoted_bytes(up.tree(), layout, region)) bytes.promoted += amount;
  if (bytes.promoted > 0) bytes.demotable = ready(down.inspect(region.file, region.range())).total();
  return bytes;
}

}  // namespace

HotFiles::HotFiles(const PoolFacts& survey, const Store& store, bool dry_run)
    : store_(store), uuid_(survey.uuid()), dry_run_(dry_run), table_(store.heat(uuid_)) {}

HotFiles::~HotFiles() { save(); }

void HotFiles::save_now() {
  table_.cool(wall_time());
  save_at_ = uptime();
  save();
}

void HotFiles::save() try {
  if (std::exchange(save_at_, std::nullopt) && !dry_run_) store_.save_heat(uuid_, table_);
} catch (const Error&) {
  // A survey reports the database.
}

bool HotFiles::watch(const std::shared_ptr<const Survey>& survey, const FileRules& rules, uint64_t newest) {
  if (!sampler_ && uptime() >= next_try_to_sample_) {
    start_sampling(*survey);
    return sampler_.has_value();
  }
  if (!sampler_) return false;
  sampler_->take(survey, [&](const SampledRead& read, bool from_hdd) {
    const auto measurement = measured_.find(table_.note(read));
    if (from_hdd && measurement != measured_.end()) measurement->second.doubted = true;
    has_news_ = true;
  });
  if (has_news_ && !save_at_) save_at_ = uptime() + tunables::kHeatSaveInterval;
  if (save_at_ && uptime() >= *save_at_) save();
  // A pool that nobody reads is left asleep, and what has cooled there is in nobody's way.
  if (!has_news_ || uptime() - chosen_at_ < tunables::kHeatChoiceInterval) return false;

  const Filesystem& filesystem = survey->pool.filesystem;
  const auto all = candidates({Btrfs(filesystem), filesystem, *survey->layout, rules, newest, {}, {}, relocates_all_},
                              survey->pool.config.data->settle_time);
  // A figure that creeps up is no reason for a survey every few seconds.
  const Bytes refused = refused_heat(all);
  if (refused != refused_ && (refused > refused_ + refused_ / 4 || uptime() > found_at_ + kMinute)) return true;
  // A chunk's heat adds up from that of many regions, each of which may be too little to count.
  const auto awaits_chunk = [](const Candidate& one) { return one.bytes.refused > 0 && one.bytes.eligible; };
  if (uptime() > found_at_ + 2 * tunables::kHeatChoiceInterval * (claim_.why_unserved == ClaimLimit::none ? 1 : 6) &&
      std::ranges::any_of(all, awaits_chunk))
    return true;
  if (claim_.limit == ClaimLimit::none && worth_promoting(all).total() > claim_.granted.total()) return true;
  const HotChoice choice = choose_hot(all, claim_, writes_left_, wall_time());
  return regions_of(pending(choice.promote, true)) != regions_of(to_promote_) ||
         regions_of(pending(choice.demote, false)) != regions_of(to_demote_) ||
         (choice.crowded && uptime() >= next_garbage_scan_);
}

void HotFiles::start_sampling(const PoolFacts& survey) try {
  next_try_to_sample_ = uptime() + tunables::kRetryTracingAfter;
  sampler_.emplace(survey, false);
  trouble_.clear();
} catch (const Error& error) {
  trouble_ = error.what();
}

std::vector<Candidate> HotFiles::candidates(const FileView& view, Seconds settle_time) {
  has_news_ = false;
  chosen_at_ = uptime();
  table_.cool(wall_time());
  std::erase_if(setbacks_, [](const auto& entry) { return entry.second.not_before <= uptime(); });
  Inspector up(view, Motive::hot_files);
  Inspector down(view, Motive::cooled_files);
  std::map<Region, Measurement> measured;
  std::vector<Candidate> all;
  for (const auto& [region, heat] : table_.regions()) {
    if (!heat.is_reread() && !heat.promoted) continue;
    auto known = measured_.extract(region);
    const auto has_moved = [&](const auto& entry) { return view.layout.chunk_at(entry.first) == nullptr; };
    const bool holds = known && std::ranges::none_of(known.mapped().bytes.by_chunk, has_moved) &&
                       (!known.mapped().doubted || uptime() - known.mapped().time < settle_time);
    const Measurement& measurement = measured[region] =
        holds ? known.mapped() : Measurement{measure(up, down, view.layout, region), uptime()};
    if (heat.promoted != (measurement.bytes.promoted > 0)) {
      table_.set_promoted(region, !heat.promoted);
      save_at_ = std::min(save_at_.value_or(uptime() + kMinute), uptime() + kMinute);
    }
    const auto setback = setbacks_.find(region);
    const bool rests = setback != setbacks_.end() && setback->second.hindrance != Hindrance::none;
    all.push_back({region, heat, measurement.bytes, rests});
  }
  measured_ = std::move(measured);
  return all;
}

BytesByClass HotFiles::find(const PoolFacts& survey, const FileView& view, Layout& layout, FileWork& work) {
  const std::string members = join(survey.members, ";", [](const Member& member) { return member.uuid + member.path; });
  if (std::exchange(members_, members) != members) start_sampling(survey);
  std::vector<Bytes> hot_chunks;
  for (const FileChunk& chunk : view.layout.file_chunks) {
    if (chunk.claim == Claim::hot) hot_chunks.push_back(chunk.start);
  }
  if (std::exchange(rules_, view.rules) != view.rules || !std::ranges::includes(hot_chunks, hot_chunks_) ||
      relocates_all_ != view.relocates_all)
    measured_.clear();
  hot_chunks_ = std::move(hot_chunks);
  relocates_all_ = view.relocates_all;
  Bytes space = 0;
  for (const Device& device : layout.devices)
    space = std::max(space, device.role == Role::prefer_metadata ? device.size : 0);
  const DataBudget& budget = survey.pool.config.data->budget;
  table_.fit_to(budget.bytes.value_or(share_of(space, budget.share.value_or(1))));
  candidates_ = candidates(view, survey.pool.config.data->settle_time);
  found_at_ = uptime();
  add_heat_to_chunks(layout, candidates_);
  work.hot_refused = refused_ = refused_heat(candidates_);
  work.no_tracing = trouble_;
  return worth_promoting(candidates_);
}

BytesByClass HotFiles::choose(const Layout& layout, const Btrfs& btrfs, const FileClaim& claim, Bytes writes_left,
                              FileWork& work) {
  claim_ = claim;
  writes_left_ = writes_left;
  const HotChoice choice = choose_hot(std::exchange(candidates_, {}), claim, writes_left_, wall_time());
  to_promote_ = pending(choice.promote, true);
  to_demote_ = pending(choice.demote, false);
  BytesByClass chosen;
  for (const PendingFile& file : to_promote_) chosen.add(file.bytes);
  for (const PendingFile& file : to_demote_) work.to_demote += file.bytes.total();
  if (!choice.crowded || uptime() < next_garbage_scan_) return chosen;
  next_garbage_scan_ = uptime() + tunables::kGarbageScanInterval;
  std::ranges::copy(find_garbage(layout, btrfs), std::back_inserter(work.garbage));
  return chosen;
}

std::vector<PendingFile> HotFiles::pending(const std::vector<Candidate>& chosen, bool promotes) const {
  std::vector<PendingFile> files;
  for (const Candidate& candidate : chosen) {
    const auto setback = setbacks_.find(candidate.region);
    files.push_back({.id = candidate.region.file,
                     .range = candidate.region.range(),
                     .bytes = promotes ? candidate.bytes.on_hdds : BytesByClass{{0, candidate.bytes.demotable}},
                     .tries = setback != setbacks_.end() ? setback->second.tries : 0});
  }
  return files;
}

void HotFiles::note_moves() {
  for (const auto* files : {&to_promote_, &to_demote_}) {
    for (PendingFile file : *files) {
      if (!file.visited) continue;
      measured_.erase(region_of(file));
      table_.set_promoted(region_of(file), true);  // until it is measured
      file.not_before = uptime() + tunables::kRetryFilesAfter;
      // Whatever made it seem misplaced would do so again at once.
      if (!file.was_attempted && file.hindrance == Hindrance::none) file.hindrance = Hindrance::changing;
      if (file.tries > 0 || file.hindrance != Hindrance::none) setbacks_[region_of(file)] = file;
    }
  }
  save_at_ = std::min(save_at_.value_or(uptime() + kMinute), uptime() + kMinute);
}

std::vector<Bytes> HotFiles::find_garbage(const Layout& layout, const Btrfs& btrfs) const {
  FileTree tree(btrfs);
  std::map<Bytes, Bytes> claimed;
  for (const auto& [region, measurement] : measured_) {
    const auto heat = table_.regions().find(region);
    if (measurement.bytes.promoted == 0 || heat == table_.regions().end() ||
        Candidate{region, heat->second, measurement.bytes}.has_lost_its_claim(wall_time()))
      continue;
    for (const auto& [chunk, amount] : promoted_bytes(tree, layout, region)) claimed[chunk] += amount;
  }
  return garbage_chunks(layout, Claim::hot, claimed);
}

}  // namespace tierd
