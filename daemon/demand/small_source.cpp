// The chunks of small extents. Whose those are is looked up only where it matters.
#include "demand/file_context.hpp"
#include "demand/source.hpp"

namespace tierd {
namespace {

class SmallSource final : public DemandSource {
 public:
  explicit SmallSource(FileContext& files) : files_(files) {}

  std::optional<Demand> poll(const Poll& poll) override {
    if (!poll.settings.small) return std::nullopt;
    poll.take_census();
    return Demand{Claim::small, ForSmallChunks{}};
  }

  std::optional<Demand> revise(const Poll& poll, const Claims& claims) override {
    if (!claims.small || (!claims.small_is_contested && poll.settings.slow.empty()) || !files_.looks_at(poll))
      return std::nullopt;
    const bool has_learnt = poll.census.appraise(poll.btrfs, poll.layout, files_.rules, files_.stopping);
    return has_learnt ? std::optional(Demand{Claim::small, ForSmallChunks{}}) : std::nullopt;
  }

 private:
  FileContext& files_;
};

}  // namespace

std::unique_ptr<DemandSource> small_source(FileContext& files) { return std::make_unique<SmallSource>(files); }

}  // namespace tierd
