// Metadata always belongs on the SSDs. What it asks for is room to grow.
#include "demand/source.hpp"

namespace tierd {
namespace {

class MetadataSource final : public DemandSource {
 public:
  std::optional<Demand> poll(const Poll& poll) override {
    return Demand{Claim::metadata, ForRoom{poll.facts.pool.config.metadata_room}};
  }
};

}  // namespace

std::unique_ptr<DemandSource> metadata_source() { return std::make_unique<MetadataSource>(); }

}  // namespace tierd
