#include "policies/planner/room_steps.hpp"

#include <algorithm>

namespace tierd {

RoomSteps::RoomSteps(const Layout& layout, const PlanOptions& options, Stepper& stepper)
    : layout_(layout),
      is_urgent_(options.claims.room.configured),
      stepper_(stepper),
      ready_(options.claims.room.ready) {
  if (options.files.by_command || options.files_stopped) return;
  to_open_ = options.claims.room.to_open;
  to_compact_.assign(options.claims.room.to_compact.begin(), options.claims.room.to_compact.end());
}

std::optional<Step> RoomSteps::next_urgent() {
  if (!is_urgent_ || !stepper_.waiting(Queue::metadata).empty() || !stepper_.waiting(Queue::system).empty())
    return std::nullopt;
  return open(stepper_.waiting(Queue::data_to_hdds).size());
}

std::optional<Step> RoomSteps::next() {
  if (auto step = open(stepper_.waiting(Queue::data_to_hdds).size())) return step;
  for (; !to_compact_.empty(); to_compact_.pop_front()) {
    if (auto step = stepper_.closing_gaps(*layout_.chunk_at(to_compact_.front()))) {
      to_compact_.pop_front();
      return step;
    }
  }
  return std::nullopt;
}

// `chunks_to_come` of what is lacking must wait for drains. The class with the least room goes first.
std::optional<Step> RoomSteps::open(size_t chunks_to_come) {
  const Bytes stripe = stepper_.pool().allocator.stripe_size(Kind::data);
  Bytes lacking = 0;
  for (const Bytes bytes : to_open_.values) lacking += round_up(bytes, stripe);
  if (lacking <= chunks_to_come * stripe) return std::nullopt;
  const SizeClass size_class = std::ranges::min(std::array{SizeClass::large, SizeClass::medium, SizeClass::small}, {},
                                                [&](SizeClass c) { return to_open_[c] > 0 ? ready_[c] : ~Bytes{0}; });
  Bytes& wanted = to_open_[size_class];
  auto outcome = stepper_.opening(Motive::write_room,
                                  {Tier::ssd, size_class, std::min(wanted, lacking - chunks_to_come * stripe)});
  auto* step = std::get_if<Step>(&outcome);
  if (step == nullptr) {
    to_open_ = {};
    return std::nullopt;
  }
  if (const auto* opening = std::get_if<OpenChunks>(step)) {
    wanted = minus_or_zero(wanted, opening->bytes);
    ready_[size_class] += opening->bytes;
  }
  return std::move(*step);
}

}  // namespace tierd
