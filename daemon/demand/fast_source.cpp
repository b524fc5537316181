// The files that `data.fast` or a command chooses.
#include "base/clock.hpp"
#include "demand/file_context.hpp"

namespace tierd {
namespace {

class FastSource final : public DemandSource {
 public:
  explicit FastSource(FileContext& files) : files_(files) {}

  std::optional<Demand> poll(const Poll& poll) override {
    BytesByClass wanted;
    if (files_.looks_at(poll) && (files_.command || !poll.settings.fast.empty())) {
      // What a move of small data takes along costs nothing.
      if (poll.settings.small) poll.settle();
      FileView view = files_.view_of(poll.facts, poll.layout, poll.btrfs);
      wanted = files_.chosen.find(poll.facts, poll.memory.chosen_files, view, poll.files);
      files_.newest = view.newest;
    } else {
      files_.chosen.forget();
    }
    return Demand{Claim::fast, ForCopies{wanted}, !poll.settings.fast.empty()};
  }

  std::optional<Demand> revise(const Poll& poll, const Claims& claims) override {
    const FileClaim& own = claims[Claim::fast];
    const bool lacks_room = own.limit == ClaimLimit::budget || own.limit == ClaimLimit::ssd_space;
    if (std::exchange(rules_, files_.rules) != files_.rules) next_garbage_scan_ = 0;
    if (lacks_room && own.granted.total() == 0 && own.held > 0 && files_.mode > FileMode::report && !files_.command &&
        uptime() >= next_garbage_scan_) {
      next_garbage_scan_ = uptime() + tunables::kGarbageScanInterval;
      std::ranges::copy(files_.chosen.garbage_chunks(files_.view_of(poll.facts, poll.layout, poll.btrfs)),
                        std::back_inserter(poll.files.garbage));
    }
    return std::nullopt;
  }

 private:
  FileContext& files_;
  FileRules rules_;
  Seconds next_garbage_scan_ = 0;
};

}  // namespace

std::unique_ptr<DemandSource> fast_source(FileContext& files) { return std::make_unique<FastSource>(files); }

}  // namespace tierd
