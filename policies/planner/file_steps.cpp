#include "policies/planner/file_steps.hpp"

#include <algorithm>
#include <utility>

#include "policies/planner/estimates.hpp"

namespace tierd {
namespace {

constexpr Bytes kEverything = ~Bytes{0};

BytesByClass lesser(const BytesByClass& one, const BytesByClass& other) {
  return {{std::min(one.values[0], other.values[0]), std::min(one.values[1], other.values[1])}};
}

std::optional<ReleasePlugs> plugs_to_release(const Layout& layout, const PlanOptions& options, bool pool_is_full) {
  const FileWork& work = options.files;
  ReleasePlugs step{{Motive::unneeded_plugs}};
  std::set<std::pair<Label, SizeClass>> with_room;
  for (const FileChunk& chunk : layout.file_chunks) {
    const FileClaim& claim = chunk.claim == Label::hot_data ? options.claims.hot : options.claims.fast;
    const bool awaited = claim.granted[chunk.size_class] > 0 && !pool_is_full;
    const bool keeps_room = claim.configured && !pool_is_full;
    const bool is_spare = !keeps_room || chunk.room == 0 || with_room.contains({chunk.claim, chunk.size_class});
    if (layout.chunk_at(chunk.start)->label != chunk.claim || std::ranges::count(work.spoiled, chunk.start) > 0 ||
        (chunk.held == 0 && is_spare && !awaited)) {
      step.abandoned.push_back(chunk.start);
      continue;
    }
    if (chunk.releasable > 0) with_room.emplace(chunk.claim, chunk.size_class);
    if (chunk.releasable > 0 && !keeps_room && !awaited) step.unplugged.push_back(chunk.start);
  }
  const bool home_is_idle = work.has_empty_home && layout.file_chunks.empty() && work.to_demote == 0 &&
                            options.claims.fast.granted.total() + options.claims.hot.granted.total() == 0;
  return step.abandoned.empty() && step.unplugged.empty() && !home_is_idle ? std::nullopt : std::optional(step);
}

}  // namespace

FileSteps::FileSteps(const Layout& layout, const PlanOptions& options, Stepper& stepper)
    : options_(options),
      stepper_(stepper),
      promotions_{{{Label::fast_data, options.claims.fast.granted, options.claims.fast.room},
                   {Label::hot_data, options.claims.hot.granted, options.claims.hot.room}}},
      to_demote_(options.files.to_demote),
      release_(plugs_to_release(layout, options, stepper.pool().visible_free() < options.floor.free)) {}

Bytes FileSteps::bytes() const { return promotions_[0].wanted.total() + promotions_[1].wanted.total() + to_demote_; }

Seconds FileSteps::estimate() const {
  BytesByClass all{{0, to_demote_}};
  for (const Promotion& promotion : promotions_) all.add(promotion.wanted);
  return all.total() > 0 ? time_to_rewrite(all) : 0;
}

std::optional<Step> FileSteps::next_urgent() {
  if (release_) return *std::exchange(release_, std::nullopt);
  for (Promotion& promotion : promotions_) {
    if (auto step = options_.reserve_held ? open_chunks(promotion, kEverything) : std::nullopt) return step;
  }
  return std::nullopt;
}

std::optional<Step> FileSteps::next() {
  if (bytes() == 0 || !options_.files.deduplicator.empty()) return std::nullopt;
  // Snapshots may keep the old copies, so each byte can be one more in use.
  if (stepper_.pool().visible_free() < options_.floor.free + std::min(bytes(), tunables::kRewrittenInOneStep)) {
    obstacle_ = Obstacle::free_space_floor;
    return std::nullopt;
  }
  if (stepper_.pool().metadata_room() < stepper_.pool().metadata_room_needed()) {
    obstacle_ = Obstacle::metadata_room;
    return std::nullopt;
  }
  if (to_demote_ > 0)
    return rewrite(options_.files.by_command ? Motive::demoted_files : Motive::cooled_files,
                   {{0, std::exchange(to_demote_, 0)}});
  for (Promotion& promotion : promotions_) {
    // Chunks are opened as they are needed, but a plan that is shown lists them all first.
    if (auto step = open_chunks(promotion, options_.max_steps > 1 ? kEverything : tunables::kLongestPiece)) return step;
    BytesByClass most = lesser(promotion.wanted, promotion.room);
    for (const SizeClass size_class : kSizeClasses) {
      if (most[size_class] < std::min(promotion.wanted[size_class], tunables::kLeastUsefulRoom)) most[size_class] = 0;
      promotion.wanted[size_class] -= most[size_class];
      promotion.room[size_class] -= most[size_class];
    }
    if (most.total() > 0)
      return rewrite(promotion.claim == Label::hot_data ? Motive::hot_files : Motive::fast_files, most);
  }
  return std::nullopt;
}

// For a size class that has neither room for all that it wants, nor `enough` for now.
std::optional<Step> FileSteps::open_chunks(Promotion& promotion, Bytes enough) {
  for (const SizeClass size_class : kSizeClasses) {
    Bytes& room = promotion.room[size_class];
    if (room >= std::min(promotion.wanted[size_class], enough)) continue;
    auto outcome = stepper_.opening(promotion.claim, size_class, promotion.wanted[size_class] - room);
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
