#include "policies/planner/file_steps.hpp"

#include <algorithm>
#include <utility>

#include "policies/levers/estimates.hpp"

namespace tierd {
namespace {

constexpr Bytes kEverything = ~Bytes{0};

BytesByClass lesser(BytesByClass one, const BytesByClass& other) {
  for (const SizeClass size_class : kSizeClasses) one[size_class] = std::min(one[size_class], other[size_class]);
  return one;
}

std::optional<ReleasePlugs> plugs_to_release(const Layout& layout, const PlanOptions& options, bool pool_is_full) {
  const FileWork& work = options.files;
  ReleasePlugs step{{Motive::unneeded_plugs}};
  std::set<std::pair<Claim, SizeClass>> with_room;
  for (const FileChunk& chunk : layout.file_chunks) {
    if (chunk.claim == Claim::none) {
      if (work.to_demote == 0 || pool_is_full) step.abandoned.push_back(chunk.start);
      continue;
    }
    const FileClaim& claim = options.claims[chunk.claim];
    const bool awaited = claim.granted[chunk.size_class] > 0 && !pool_is_full;
    const bool keeps_room = claim.keeps_plugs && !pool_is_full;
    const bool is_spare =
        !claim.configured || pool_is_full || chunk.room == 0 || with_room.contains({chunk.claim, chunk.size_class});
    if (layout.chunk_at(chunk.start)->owner != chunk.claim || std::ranges::count(work.garbage, chunk.start) > 0 ||
        (chunk.held == 0 && is_spare && !awaited)) {
      step.abandoned.push_back(chunk.start);
      continue;
    }
    if (chunk.releasable > 0) with_room.emplace(chunk.claim, chunk.size_class);
    if (chunk.releasable > 0 && !keeps_room && !awaited) step.unplugged.push_back(chunk.start);
  }
  const bool home_is_idle =
      work.has_empty_home && std::ranges::none_of(layout.chunks, &Chunk::is_steered) &&
      options.claims.room.to_compact.empty() && layout.file_chunks.empty() && work.to_demote == 0 &&
      std::ranges::all_of(options.claims.files, [](const auto& entry) { return entry.second.granted.total() == 0; });
  for (const Chunk& chunk : layout.chunks) {
    const auto size_class = chunk.contents.size_class;
    if (chunk.contents.is_anchored && size_class && options.claims.room.wanted[*size_class] == 0 && !work.by_command)
      step.unanchored.push_back(chunk.start);
  }
  return step.abandoned.empty() && step.unplugged.empty() && step.unanchored.empty() && !home_is_idle
             ? std::nullopt
             : std::optional(step);
}

}  // namespace

FileSteps::FileSteps(const Layout& layout, const PlanOptions& options, Stepper& stepper)
    : options_(options),
      stepper_(stepper),
      to_demote_(options.files.to_demote),
      hdds_lack_chunk_(options.hdds_lack_chunk),
      release_(plugs_to_release(layout, options, stepper.pool().visible_free() < options.floor.free)) {
  for (const auto& [claim, share] : options.claims.files)
    promotions_.push_back({motive_to_promote(claim), share.granted, share.room});
}

Bytes FileSteps::bytes() const {
  Bytes total = to_demote_;
  for (const Promotion& promotion : promotions_) total += promotion.wanted.total();
  return total;
}

Seconds FileSteps::estimate() const {
  BytesByClass all{{0, to_demote_}};
  for (const Promotion& promotion : promotions_) all.add(promotion.wanted);
  return all.total() > 0 ? time_to_rewrite(all) : 0;
}

std::optional<Step> FileSteps::next_urgent() {
  if (options_.files_stopped) return std::nullopt;
  if (release_) return *std::exchange(release_, std::nullopt);
  if (options_.files.obstacle) return std::nullopt;
  for (Promotion& promotion : promotions_) {
    if (auto step = options_.reserve_held ? open_chunks(promotion, kEverything) : std::nullopt) return step;
  }
  return std::nullopt;
}

std::optional<Step> FileSteps::next() {
  if (bytes() == 0 || options_.files.obstacle || options_.files_stopped) return std::nullopt;
  // Snapshots may keep the old copies, so each byte can be one more in use. A step may finish an extent, and renew one.
  if (stepper_.pool().visible_free() < options_.floor.free + 4 * std::min(bytes(), tunables::kRewrittenInOneStep)) {
    obstacle_ = Obstacle::free_space_floor;
    return std::nullopt;
  }
  if (stepper_.pool().metadata_free() < stepper_.pool().metadata_free_needed()) {
    obstacle_ = Obstacle::metadata_free;
    return std::nullopt;
  }
  if (auto step = to_demote_ > 0 ? demotion() : std::nullopt) return step;
  for (Promotion& promotion : promotions_) {
    // Chunks are opened as they are needed, but a plan that is shown lists them all first.
    if (auto step = open_chunks(promotion, options_.max_steps > 1 ? kEverything : tunables::kLongestPiece)) return step;
    BytesByClass most = lesser(promotion.wanted, promotion.room);
    for (const SizeClass size_class : kCopyClasses) {
      if (most[size_class] < std::min(promotion.wanted[size_class], tunables::kLeastUsefulRoom)) most[size_class] = 0;
      promotion.wanted[size_class] -= most[size_class];
      promotion.room[size_class] -= most[size_class];
    }
    if (most.total() > 0) return rewrite(promotion.motive, most);
  }
  return std::nullopt;
}

std::optional<Step> FileSteps::demotion() {
  const Motive motive = options_.files.by_command ? Motive::demoted_files : Motive::cooled_files;
  if (!hdds_lack_chunk_) return rewrite(motive, {{0, std::exchange(to_demote_, 0)}});
  // One at a time, since nothing tells how much room the HDDs' other chunks will offer.
  auto outcome = stepper_.opening(motive, {Tier::hdd, *hdds_lack_chunk_, 1});
  auto* step = std::get_if<Step>(&outcome);
  if (step == nullptr) {
    const Obstacle obstacle = std::get<Obstacle>(outcome);
    if (obstacle != Obstacle::no_room && stepper_.pool().allocator.shape(Kind::data).striped) {
      // It then fares like any new data on this pool.
      RewriteFiles spanning = rewrite(motive, {{0, std::exchange(to_demote_, 0)}});
      spanning.may_span_ssds = true;
      return spanning;
    }
    obstacle_ = obstacle;
    return std::nullopt;
  }
  if (std::holds_alternative<OpenChunks>(*step)) hdds_lack_chunk_.reset();
  return std::move(*step);
}

// For a size class that has neither room for all that it wants, nor `enough` for now.
std::optional<Step> FileSteps::open_chunks(Promotion& promotion, Bytes enough) {
  for (const SizeClass size_class : kCopyClasses) {
    Bytes& room = promotion.room[size_class];
    if (room >= std::min(promotion.wanted[size_class], enough)) continue;
    auto outcome = stepper_.opening(promotion.motive, {Tier::ssd, size_class, promotion.wanted[size_class] - room});
    auto* step = std::get_if<Step>(&outcome);
    if (step == nullptr) {
      obstacle_ = std::get<Obstacle>(outcome);
      continue;
    }
    if (const auto* opening = std::get_if<OpenChunks>(step)) room += opening->bytes;
    return std::move(*step);
  }
  return std::nullopt;
}

RewriteFiles FileSteps::rewrite(Motive motive, const BytesByClass& most) const {
  return {{motive, {}, stepper_.pool().visible_free(), time_to_rewrite(most)}, most};
}

}  // namespace tierd
