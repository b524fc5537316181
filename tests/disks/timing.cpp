#include "disks/timing.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <utility>
#include <vector>

namespace tierd {
namespace {

using Type = DiskRequest::Type;

constexpr double kSataRate = 560e6;

class Hdd final : public DiskTiming {
 public:
  explicit Hdd(Bytes capacity) : capacity_(real(capacity)) {}

  Tag submit(const DiskRequest& request, Seconds now) override {
    advance(now);
    if (queue_.empty()) free_at_ = std::max(free_at_, now);
    const Tag tag = ++last_tag_;
    if (const auto done = from_cache(request, now)) {
      done_[tag] = *done;
    } else {
      queue_.push_back({request, tag});
    }
    return tag;
  }

  std::optional<Seconds> completion(Tag tag, Seconds now) override {
    advance(now);
    const auto done = done_.extract(tag);
    return done ? std::optional(done.mapped()) : std::nullopt;
  }

  Seconds next_choice() const override { return free_at_; }

 private:
  static constexpr Seconds kRevolution = 60.0 / 7200;
  static constexpr Seconds kShortestSeek = 0.6e-3;
  // The mean root of the distance between two random places is 8/15, so this makes the mean seek 7.7 ms.
  static constexpr Seconds kSeekPerRoot = 13.3e-3;
  static constexpr double kOuterRate = 265e6;
  static constexpr double kInnerRate = 128e6;
  static constexpr Seconds kFlush = 8e-3;
  static constexpr Seconds kFlushPerWrite = 0.09e-3;
  // A full cache offers so many writes to choose from that one costs far less than a read.
  static constexpr Seconds kWriteBack = 1.0 / 460;
  // These are not published.
  static constexpr Seconds kLongestPassedOver = 0.5;
  static constexpr Bytes kReadAhead = MiB;
  static constexpr size_t kReadSegments = 16;
  static constexpr Bytes kWriteCache = 64 * MiB;
  static constexpr size_t kWriteSegments = 256;
  static constexpr Bytes kLongestWriteBack = 2 * MiB;

  struct Queued {
    DiskRequest request;
    Tag tag;
    std::optional<Seconds> first_passed_over;
  };
  struct Segment {
    Bytes from;
    Bytes to;
  };

  // The time to stream from the outer edge to there. It gives both the transfer times and each sector's angle.
  Seconds spiral(Bytes offset) const {
    constexpr double kDrop = kOuterRate - kInnerRate;
    return -capacity_ / kDrop * std::log1p(-kDrop / kOuterRate * real(offset) / capacity_);
  }

  Bytes offset_after(Seconds spiral_time) const {
    constexpr double kDrop = kOuterRate - kInnerRate;
    return static_cast<Bytes>(-std::expm1(-spiral_time * kDrop / capacity_) * capacity_ * kOuterRate / kDrop);
  }

  // When the head can be at that sector, if it sets out once it is free.
  Seconds arrival(Bytes offset) const {
    const Seconds ahead = spiral(offset) - spiral(head_);
    const Seconds seek =
        ahead >= 0 && ahead < kRevolution
            ? 0
            : kShortestSeek + kSeekPerRoot * std::sqrt(std::abs(real(offset) - real(head_)) / capacity_);
    const Seconds wait = spiral(offset) - (free_at_ + seek);
    return free_at_ + seek + wait - kRevolution * std::floor(wait / kRevolution + 1e-6);
  }

  std::optional<Seconds> from_cache(const DiskRequest& request, Seconds now) {
    const auto over_bus = [&] { return bus_free_at_ = std::max(bus_free_at_, now) + real(request.length) / kSataRate; };
    if (request.type == Type::flush) return unflushed_ == 0 ? std::optional(now) : std::nullopt;
    if (request.type == Type::write) {
      if (cache_is_full() || std::ranges::count(queue_, Type::write, type_of) > 0) return std::nullopt;
      cache_write(request);
      return over_bus();
    }
    const auto holds = [&](const Segment& s) { return s.from <= request.offset && request.end() <= s.to; };
    if (std::ranges::any_of(segments_, holds)) return over_bus();
    return queue_.empty() ? from_stream(request, now) : std::nullopt;
  }

  static Type type_of(const Queued& queued) { return queued.request.type; }

  // Until it has other work, the head reads on behind the last request.
  std::optional<Seconds> from_stream(const DiskRequest& request, Seconds now) {
    if (!stream_began_ || request.offset < segments_.front().from || request.offset > segments_.front().to + kReadAhead)
      return std::nullopt;
    Segment& segment = segments_.front();
    const Seconds paused_at = *stream_began_ + spiral(segment.to + kReadAhead);
    if (now > paused_at) *stream_began_ += kRevolution * std::ceil((now - paused_at) / kRevolution);
    const bool is_ahead = request.end() <= segment.to + kReadAhead && now > paused_at;
    segment.to = std::max(segment.to, request.end());
    head_ = segment.to;
    if (is_ahead) return now + real(request.length) / kSataRate;
    free_at_ = std::max(now + real(request.length) / kSataRate, *stream_began_ + spiral(segment.to));
    return free_at_;
  }

  void end_stream() {
    if (!stream_began_) return;
    Segment& segment = segments_.front();
    segment.to = std::clamp(offset_after(free_at_ - *stream_began_), segment.to, segment.to + kReadAhead);
    segment.from = std::max(segment.from, minus_or_zero(segment.to, 4 * kReadAhead));
    head_ = segment.to;
    stream_began_.reset();
  }

  Seconds read(const DiskRequest& request) {
    if (const auto done = from_stream(request, free_at_)) return *done;
    end_stream();
    stream_began_ = arrival(request.offset) - spiral(request.offset);
    segments_.push_front({request.offset, head_ = request.end()});
    if (segments_.size() > kReadSegments) segments_.pop_back();
    return free_at_ = *stream_began_ + spiral(head_);
  }

  bool cache_is_full() const { return dirty_bytes_ >= kWriteCache || dirty_.size() >= kWriteSegments; }

  void cache_write(const DiskRequest& request) {
    auto run = dirty_.upper_bound(request.offset);
    if (run != dirty_.begin() && std::prev(run)->second >= request.offset) {
      --run;
    } else {
      run = dirty_.emplace(request.offset, request.offset).first;
    }
    if (unflushed_ == 0 || request.offset != last_written_) ++unflushed_;
    last_written_ = request.end();
    dirty_bytes_ += minus_or_zero(request.end(), run->second);
    run->second = std::max(run->second, request.end());
  }

  // Like a lift, it takes the next run beyond the head.
  void write_back() {
    end_stream();
    const auto next = dirty_.lower_bound(head_);
    auto run = dirty_.extract(next == dirty_.end() ? dirty_.begin() : next);
    const Bytes end = std::min(run.mapped(), run.key() + kLongestWriteBack);
    free_at_ += (run.key() == head_ ? 0 : kWriteBack) + spiral(end) - spiral(run.key());
    dirty_bytes_ -= end - run.key();
    head_ = end;
    if (end < run.mapped()) dirty_bytes_ -= minus_or_zero(run.mapped() - end, keep_dirty(end, run.mapped()));
  }

  // Returns by how much the dirty bytes grow.
  Bytes keep_dirty(Bytes from, Bytes to) {
    Bytes& end = dirty_.try_emplace(from, from).first->second;
    return minus_or_zero(to, std::exchange(end, std::max(end, to)));
  }

  // Short writes go to a log on the platter, and are written back later. Long ones would not fit there.
  Seconds flush() {
    while (dirty_bytes_ > kLongestWriteBack + dirty_.size() * 16 * KiB) write_back();
    end_stream();
    if (unflushed_ > 0) free_at_ += kFlush + kFlushPerWrite * real(std::min(unflushed_, kWriteSegments));
    unflushed_ = 0;
    return free_at_;
  }

  // Nothing overtakes a flush, and no write another. Of the reads, the one that the head reaches first is next.
  std::vector<Queued>::iterator choose() {
    const auto oldest = queue_.begin();
    if (type_of(*oldest) != Type::read || free_at_ - oldest->first_passed_over.value_or(free_at_) > kLongestPassedOver)
      return oldest;
    const auto barrier = std::ranges::find(queue_, Type::flush, type_of);
    const auto best = std::ranges::min_element(oldest, barrier, {}, [&](const Queued& queued) {
      return type_of(queued) == Type::read ? arrival(queued.request.offset) : INFINITY;
    });
    if (best != oldest && !oldest->first_passed_over) oldest->first_passed_over = free_at_;
    return best;
  }

  void advance(Seconds now) {
    while (!queue_.empty() && free_at_ <= now) {
      const auto chosen = choose();
      const Queued next = *chosen;
      queue_.erase(chosen);
      if (type_of(next) == Type::write) {
        while (cache_is_full()) write_back();
        cache_write(next.request);
      }
      done_[next.tag] = type_of(next) == Type::read    ? read(next.request)
                        : type_of(next) == Type::flush ? flush()
                                                       : free_at_;
    }
    // A reader's next request, or a writer's flush, usually follows within a revolution.
    const Seconds idle_after = stream_began_ || dirty_bytes_ < kLongestWriteBack ? kRevolution : 0;
    while (queue_.empty() && !dirty_.empty() && free_at_ + idle_after < now) write_back();
  }

  const double capacity_;
  Seconds free_at_ = 0;
  Seconds bus_free_at_ = 0;
  Bytes head_ = 0;
  std::vector<Queued> queue_;  // oldest first
  std::map<Tag, Seconds> done_;
  Tag last_tag_ = 0;

  std::deque<Segment> segments_;         // newest first
  std::optional<Seconds> stream_began_;  // when the head would have left the outer edge, while it reads ahead
  std::map<Bytes, Bytes> dirty_;         // from, to
  Bytes dirty_bytes_ = 0;
  Bytes last_written_ = 0;
  size_t unflushed_ = 0;
};

// Its chips work side by side, so only the bus and a flush make one request wait for another.
class Ssd final : public DiskTiming {
 public:
  Ssd(Seconds read_4k, double rate, double flushes_per_second)
      : read_(read_4k - real(4 * KiB) / rate), rate_(rate), flush_(std::max(1 / flushes_per_second - kWrite, 0.0)) {}

  Tag submit(const DiskRequest& request, Seconds now) override {
    free_at_ = std::max(free_at_, now) + real(request.length) / rate_;
    if (request.type == Type::flush && std::exchange(is_dirty_, false)) free_at_ += flush_;
    is_dirty_ |= request.type == Type::write;
    done_[++last_tag_] = free_at_ + (request.type == Type::read ? read_ : request.type == Type::write ? kWrite : 0);
    return last_tag_;
  }

  std::optional<Seconds> completion(Tag tag, Seconds /*now*/) override { return done_.extract(tag).mapped(); }
  Seconds next_choice() const override { return free_at_; }

 private:
  static constexpr Seconds kWrite = 14e-6;  // into its cache

  const Seconds read_;
  const double rate_;
  const Seconds flush_;
  Seconds free_at_ = 0;
  bool is_dirty_ = false;
  std::map<Tag, Seconds> done_;
  Tag last_tag_ = 0;
};

}  // namespace

std::unique_ptr<DiskTiming> disk_timing(std::string_view model, Bytes capacity) {
  if (model == "7200rpm") return std::make_unique<Hdd>(capacity);
  if (model == "sata") return std::make_unique<Ssd>(77e-6, kSataRate, 280);
  if (model == "nvme") return std::make_unique<Ssd>(80e-6, 6800e6, 70'000);
  return nullptr;
}

}  // namespace tierd
