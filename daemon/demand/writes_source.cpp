// The room in which new data lands. It also counts what has landed, and reads how worn the SSDs are.
#include "base/clock.hpp"
#include "demand/file_context.hpp"
#include "demand/source.hpp"
#include "host/smart.hpp"
#include "policies/files/landing.hpp"

namespace tierd {
namespace {

class WritesSource final : public DemandSource {
 public:
  explicit WritesSource(FileContext& files) : files_(files) {}

  std::optional<Demand> poll(const Poll& poll) override {
    const RoomFiles room(poll.btrfs);
    if (poll.settings.writes || room.open(RoomFiles::Part::anchors) || room.open(RoomFiles::Part::gaps))
      poll.take_census();
    if (!poll.settings.writes) return std::nullopt;
    if (files_.mode >= FileMode::daemon && uptime() >= next_wear_) read_wear(poll.facts);
    poll.files.wear = wear_;
    return Demand{Claim::writes, ForWrites{poll.settings.write_room}};
  }

  std::optional<Demand> revise(const Poll& poll, const Claims& claims) override {
    const OwnMoves own = std::exchange(files_.own_moves, {});
    if (files_.mode != FileMode::daemon || claims.room.wanted.total() == 0) {
      landing_ = {};
    } else if (const auto writes = landing_.observe(poll.layout, own)) {
      poll.memory.landed.add(*writes, wall_time());
      poll.memory.promoted.add(writes->from_ssds, wall_time());
      const bool is_spent = files_.writes_left && *files_.writes_left > 0 && *files_.writes_left <= writes->from_ssds;
      if (is_spent) files_.writes_left = 0;
      poll.must_poll_again |= is_spent;
    }
    return std::nullopt;
  }

 private:
  void read_wear(const PoolFacts& facts) {
    next_wear_ = uptime() + 6 * kHour;
    wear_.clear();
    for (const Member& member : facts.members) {
      if (member.choice.role != Role::prefer_metadata || !member.block || member.block->disks.empty()) continue;
      const SmartFigures figures = read_smart(member.block->disks.front().name);
      if (figures.contains("percentage_used")) wear_[member.id] = figures.at("percentage_used") / 100;
    }
  }

  FileContext& files_;
  LandingCount landing_;
  std::map<DevId, double> wear_;
  Seconds next_wear_ = 0;
};

}  // namespace

std::unique_ptr<DemandSource> writes_source(FileContext& files) { return std::make_unique<WritesSource>(files); }

}  // namespace tierd
