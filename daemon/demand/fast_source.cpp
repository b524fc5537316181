// The files that `data.fast` or a command chooses. What no free rewrite can move goes with its chunk, if that fits.
#include "base/clock.hpp"
#include "demand/file_context.hpp"
#include "demand/source.hpp"
#include "policies/claims/file_claims.hpp"

namespace tierd {
namespace {

class FastSource final : public DemandSource {
 public:
  explicit FastSource(FileContext& files) : files_(files) {}

  std::optional<Demand> poll(const Poll& poll) override {
    PoolMemory& memory = poll.memory;
    BytesByClass copies;
    if (files_.looks_at(poll) && (files_.command || !poll.settings.fast.empty())) {
      copies = find(poll);
    } else {
      files_.chosen.forget();
    }
    for (BytesByChunk* marks : {&memory.chosen_chunks, &memory.promoted_chunks}) {
      std::erase_if(*marks, [&](const auto& entry) {
        const Chunk* chunk = poll.layout.chunk_at(entry.first);
        return chunk == nullptr || chunk->kind != Kind::data || !is_on_ssds(poll.layout, *chunk);
      });
    }
    const bool is_live = !poll.settings.fast.empty() && wall_time() < memory.live_until;
    if (is_live || !files_.chosen.sightings().to_relocate.empty() || !memory.chosen_chunks.empty() ||
        !memory.promoted_chunks.empty())
      poll.take_census();
    give_chunks_their_worth(poll);
    return Demand{Claim::fast, ForFiles{copies, is_live}, !poll.settings.fast.empty()};
  }

  std::optional<Demand> revise(const Poll& poll, const Claims& claims) override {
    if (!files_.looks_at(poll) || look_for_garbage(poll, claims)) return std::nullopt;
    std::vector<Bytes> unserved = claims[Claim::fast].unserved;
    for (const auto& [start, bytes] : demotes() ? files_.chosen.sightings().to_relocate : BytesByChunk{}) {
      const Chunk& chunk = *poll.layout.chunk_at(start);
      if (chunk.worth.is_demoted && chunk.target == Tier::hdd) continue;
      unserved.push_back(start);
      if (const auto mark = poll.memory.promoted_chunks.find(start); mark != poll.memory.promoted_chunks.end())
        mark->second = minus_or_zero(mark->second, bytes);
    }
    const size_t known = files_.unserved.size();
    files_.unserved.insert(unserved.begin(), unserved.end());
    if (files_.unserved.size() == known) return std::nullopt;
    if (known == 0) reconsider_at_ = uptime() + tunables::kRetryRefusedFilesAfter;
    files_.chosen.walk_next_time();
    poll.must_poll_again = true;
    return std::nullopt;
  }

 private:
  bool demotes() const { return files_.command && files_.command->motive == Motive::demoted_files; }

  BytesByClass find(const Poll& poll) {
    PoolMemory& memory = poll.memory;
    if (std::exchange(settings_, poll.settings) != poll.settings || uptime() >= reconsider_at_) {
      if (!std::exchange(files_.unserved, {}).empty()) files_.chosen.walk_next_time();
    }
    std::set<Bytes> known;
    for (const auto& [start, bytes] : memory.chosen_chunks) known.insert(start);
    // Renewing the record every hour is enough.
    const Seconds live_until = std::floor(wall_time()) + tunables::kLiveFor;
    const bool is_fresh = std::abs(live_until - memory.live_until) < kHour;
    files_.chosen.set_known(std::move(known), is_fresh || files_.command);
    FileView view = files_.view_of(poll.facts, poll.layout, poll.btrfs);
    const BytesByClass copies = files_.chosen.find(poll.facts, memory.chosen_files, view, poll.files);
    files_.newest = view.newest;

    const ChosenFiles::News news = files_.chosen.take_news();
    if (files_.command) {
      note_promoted(news.on_ssds, memory.promoted_chunks);
      return copies;
    }
    if (news.is_whole) memory.chosen_chunks.clear();
    keep_the_greater(memory.chosen_chunks, news.on_ssds);
    if (news.is_live && !is_fresh) memory.live_until = live_until;
    return copies;
  }

  // What the command has brought there comes on top of what earlier ones did.
  void note_promoted(const BytesByChunk& seen, BytesByChunk& promoted) {
    if (!at_outset_) at_outset_ = {seen, promoted};
    BytesByChunk now;
    for (const auto& [start, bytes] : seen)
      now[start] = std::max(
          bytes, bytes_in(at_outset_->second, start) + minus_or_zero(bytes, bytes_in(at_outset_->first, start)));
    keep_the_greater(promoted, now);
  }

  void give_chunks_their_worth(const Poll& poll) const {
    const Sightings& seen = files_.chosen.sightings();
    for (Chunk& chunk : poll.layout.chunks) {
      Worth& worth = chunk.worth;
      const Bytes misplaced = bytes_in(seen.to_relocate, chunk.start);
      const Bytes copyable = misplaced > 0 ? bytes_in(seen.to_copy, chunk.start) : 0;
      worth.named = std::max(bytes_in(poll.memory.chosen_chunks, chunk.start),
                             bytes_in(poll.memory.promoted_chunks, chunk.start));
      const bool is_open = misplaced > 0 && !files_.unserved.contains(chunk.start);
      const FileChunk* own = poll.layout.file_chunk_at(chunk.start);
      worth.is_demoted =
          is_open && demotes() &&
          may_leave_whole(chunk, misplaced + copyable, own != nullptr ? own->held : std::min(worth.named, chunk.used),
                          poll.settings.small);
      worth.copyable = is_open && !demotes() ? copyable : 0;
      if (worth.is_demoted || (is_open && !demotes())) worth.named = misplaced + copyable;
    }
  }

  // Chunks that were once worth their space may have ceased to be, which only a walk of all the chosen files tells.
  // True if the claims must be settled anew.
  bool look_for_garbage(const Poll& poll, const Claims& claims) {
    const auto lacks_space = [](ClaimLimit limit) {
      return limit == ClaimLimit::budget || limit == ClaimLimit::ssd_space;
    };
    const FileClaim& own = claims[Claim::fast];
    if (std::exchange(rules_, files_.rules) != files_.rules) next_scans_ = {};
    const bool is_stuck = lacks_space(own.limit) && own.granted.total() == 0;
    const bool is_pressed = is_stuck || lacks_space(own.why_unserved);
    const bool presses =
        lacks_space(claims.small_limit) || lacks_space(claims[Claim::hot].limit) || lacks_space(claims.room.limit);
    Seconds& next_scan = next_scans_.at(is_stuck ? 1 : 0);
    if (files_.mode < FileMode::apply || files_.command || poll.settings.fast.empty() || uptime() < next_scan ||
        own.relocated + (is_stuck ? own.held : 0) == 0 || (!is_pressed && !presses))
      return false;
    next_scan = uptime() + tunables::kGarbageScanInterval;
    BytesByChunk claimed = files_.chosen.bytes_by_chunk(files_.view_of(poll.facts, poll.layout, poll.btrfs));
    if (is_stuck)
      std::ranges::copy(garbage_chunks(poll.layout, Claim::fast, claimed), std::back_inserter(files_.garbage));
    std::erase_if(claimed, [&](const auto& entry) {
      return poll.layout.file_chunk_at(entry.first) != nullptr ||
             (is_stuck &&
              real(entry.second) < tunables::kEnoughOfAChunk * real(poll.layout.chunk_at(entry.first)->used));
    });
    poll.memory.chosen_chunks = std::move(claimed);
    if (is_pressed) poll.memory.promoted_chunks.clear();
    return poll.must_poll_again = true;
  }

  FileContext& files_;
  FileRules rules_;
  DataSettings settings_;
  std::array<Seconds, 2> next_scans_{};  // while copies can still be made, and once they cannot
  Seconds reconsider_at_ = 0;            // the chunks that could not be relocated
  std::optional<std::pair<BytesByChunk, BytesByChunk>>
      at_outset_;  // of a command: its files on the SSDs, and the record
};

}  // namespace

std::unique_ptr<DemandSource> fast_source(FileContext& files) { return std::make_unique<FastSource>(files); }

}  // namespace tierd
