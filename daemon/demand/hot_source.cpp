// The files that keep the HDDs seeking. It first asks for all that is worth promoting, and then for what it chooses.
#include "demand/file_context.hpp"

namespace tierd {
namespace {

class HotSource final : public DemandSource {
 public:
  explicit HotSource(FileContext& files) : files_(files) {}

  std::optional<Demand> poll(const Poll& poll) override {
    worth_ = {};
    if (!poll.settings.hot || (files_.mode < FileMode::daemon && files_.mode != FileMode::report_with_heat) ||
        !files_.looks_at(poll)) {
      files_.hot.reset();
    } else if (poll.facts.memory_is_known()) {
      if (!files_.hot) files_.hot.emplace(poll.facts, files_.store, files_.mode != FileMode::daemon);
      worth_ =
          files_.hot->find(poll.facts, files_.view_of(poll.facts, poll.layout, poll.btrfs), poll.layout, poll.files);
      if (std::ranges::any_of(poll.layout.chunks, [](const Chunk& chunk) { return chunk.worth.seeks > 0; }))
        poll.take_census();
    }
    return poll.settings.hot ? std::optional(Demand{Claim::hot, ForFiles{worth_}}) : std::nullopt;
  }

  std::optional<Demand> revise(const Poll& poll, const Claims& claims) override {
    if (!files_.hot) return std::nullopt;
    const Bytes writes_left = minus_or_zero(files_.writes_left.value_or(~Bytes{0}),
                                            claims[Claim::fast].wanted() + claims[Claim::fast].relocating);
    const BytesByClass chosen =
        files_.hot->choose(poll.layout, poll.btrfs, claims[Claim::hot], writes_left, poll.files);
    return chosen.values != worth_.values ? std::optional(Demand{Claim::hot, ForFiles{chosen}}) : std::nullopt;
  }

 private:
  FileContext& files_;
  BytesByClass worth_;
};

}  // namespace

std::unique_ptr<DemandSource> hot_source(FileContext& files) { return std::make_unique<HotSource>(files); }

}  // namespace tierd
