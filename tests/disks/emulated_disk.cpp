#include "disks/emulated_disk.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <sstream>
#include <thread>

namespace tierd {
namespace {

constexpr long kStall = -1;
constexpr long kFail = -2;
// A request takes about this long to get here and back, which counts towards the disk's own time.
constexpr Seconds kTransport = 45e-6;
// And a sleeping thread takes about this long to wake.
constexpr Seconds kWaking = 60e-6;

Seconds now() { return std::chrono::duration<Seconds>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void sleep_until(Seconds time) {
  if (time <= now()) return;
  prctl(PR_SET_TIMERSLACK, 1);
  std::this_thread::sleep_for(std::chrono::duration<Seconds>(time - now()));
}

bool complete_at(Seconds time) {
  sleep_until(time - kTransport - kWaking);
  while (now() < time - kTransport) std::this_thread::yield();
  return true;
}

}  // namespace

EmulatedDisk::EmulatedDisk(const std::string& path)
    : fd_(open(path.c_str(), O_RDWR | O_CLOEXEC)), speed_file_(path + ".speed") {}

EmulatedDisk::~EmulatedDisk() { close(fd_); }

int64_t EmulatedDisk::size() const { return lseek(fd_, 0, SEEK_END); }

bool EmulatedDisk::read(void* buffer, Bytes length, Bytes offset) {
  const auto done = wait_for_turn({DiskRequest::Type::read, offset, length});
  return done && pread(fd_, buffer, length, static_cast<off_t>(offset)) == static_cast<ssize_t>(length) &&
         complete_at(*done);
}

bool EmulatedDisk::write(const void* buffer, Bytes length, Bytes offset) {
  const auto done = wait_for_turn({DiskRequest::Type::write, offset, length});
  return done && pwrite(fd_, buffer, length, static_cast<off_t>(offset)) == static_cast<ssize_t>(length) &&
         complete_at(*done);
}

bool EmulatedDisk::flush() { return complete_at(wait_for_turn({DiskRequest::Type::flush}).value_or(0)); }

bool EmulatedDisk::discard(Bytes length, Bytes offset) const {
  const int mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
  return fallocate(fd_, mode, static_cast<off_t>(offset), static_cast<off_t>(length)) == 0;
}

void EmulatedDisk::read_speed() {
  constexpr Seconds kInterval = 0.01;
  if (now() - speed_read_at_ < kInterval) return;
  speed_read_at_ = now();
  std::string speed;
  if (!std::getline(std::ifstream(speed_file_), speed) || speed == speed_) return;
  speed_ = speed;
  timing_ = disk_timing(speed, static_cast<Bytes>(size()));
  Fault fresh;
  fault_ = std::istringstream(speed) >> fresh.read_us >> fresh.write_us >> fresh.slots ? fresh : Fault{};
}

std::optional<Seconds> EmulatedDisk::wait_for_turn(const DiskRequest& request) {
  std::unique_lock lock(mutex_);
  read_speed();
  const auto timing = timing_;
  if (!timing) {
    const bool succeeds =
        request.type == DiskRequest::Type::flush ||
        suffer_fault(request.type == DiskRequest::Type::read ? &Fault::read_us : &Fault::write_us, lock);
    return succeeds ? std::optional(0.0) : std::nullopt;
  }
  for (const DiskTiming::Tag tag = timing->submit(request, now());;) {
    if (const auto done = timing->completion(tag, now())) return done;
    const Seconds next_choice = timing->next_choice();
    lock.unlock();
    sleep_until(next_choice);
    lock.lock();
  }
}

bool EmulatedDisk::suffer_fault(long Fault::*latency, std::unique_lock<std::mutex>& lock) {
  if (fault_.*latency == 0) return true;
  const uint64_t ticket = tickets_++;
  for (; ticket != next_served_ || busy_ >= fault_.slots || fault_.*latency == kStall; read_speed())
    changed_.wait_for(lock, std::chrono::milliseconds(20));
  const long microseconds = fault_.*latency;
  ++next_served_;
  ++busy_;
  changed_.notify_all();
  lock.unlock();
  sleep_until(now() + 1e-6 * static_cast<double>(microseconds));
  lock.lock();
  --busy_;
  changed_.notify_all();
  return microseconds != kFail;
}

}  // namespace tierd
