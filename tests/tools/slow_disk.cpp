// An nbdkit plugin that serves sparse files as disks whose speed can change while they are in use.
// The export's name is the file. FILE.speed holds "READ_US WRITE_US SLOTS": each request keeps one of the slots for
// that long. A time of -1 stalls until the file changes, and -2 fails the request.
#define NBDKIT_API_VERSION 2
#define THREAD_MODEL NBDKIT_THREAD_MODEL_PARALLEL

#include <fcntl.h>
#include <nbdkit-plugin.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <string>
#include <thread>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr long kStall = -1;
constexpr long kFail = -2;

struct Speed {
  long read_us = 0;
  long write_us = 0;
  long slots = 32;
};

class Disk {
 public:
  explicit Disk(const std::string& path) : fd_(open(path.c_str(), O_RDWR | O_CLOEXEC)), speed_file_(path + ".speed") {}
  ~Disk() { close(fd_); }
  int fd() const { return fd_; }

  // False if the request should fail.
  bool take_time(long Speed::*latency) {
    std::unique_lock lock(mutex_);
    if (speed().*latency == 0) return true;
    const uint64_t ticket = tickets_++;
    while (ticket != next_served_ || busy_ >= speed().slots || speed().*latency == kStall)
      changed_.wait_for(lock, 20ms);
    const long microseconds = speed().*latency;
    ++next_served_;
    ++busy_;
    changed_.notify_all();
    lock.unlock();
    prctl(PR_SET_TIMERSLACK, 1);
    std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
    lock.lock();
    --busy_;
    changed_.notify_all();
    return microseconds != kFail;
  }

 private:
  const Speed& speed() {
    if (Clock::now() - speed_read_ < 10ms) return speed_;
    speed_read_ = Clock::now();
    Speed fresh;
    if (std::ifstream(speed_file_) >> fresh.read_us >> fresh.write_us >> fresh.slots) speed_ = fresh;
    return speed_;
  }

  int fd_;
  std::string speed_file_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Speed speed_;
  Clock::time_point speed_read_;
  uint64_t tickets_ = 0;
  uint64_t next_served_ = 0;
  long busy_ = 0;
};

Disk& disk(void* handle) { return *static_cast<Disk*>(handle); }

int outcome(bool succeeded) {
  if (!succeeded) nbdkit_set_error(EIO);
  return succeeded ? 0 : -1;
}

int punch(void* handle, uint32_t count, uint64_t offset, uint32_t /*flags*/) {
  const int mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
  return outcome(fallocate(disk(handle).fd(), mode, static_cast<off_t>(offset), count) == 0);
}

nbdkit_plugin describe() noexcept {
  nbdkit_plugin described{};
  described.name = "slow-disk";
  described.open = [](int) -> void* { return new (std::nothrow) Disk(nbdkit_export_name()); };
  described.close = [](void* handle) { delete &disk(handle); };
  described.get_size = [](void* handle) -> int64_t { return lseek(disk(handle).fd(), 0, SEEK_END); };
  described.pread = [](void* handle, void* buffer, uint32_t count, uint64_t offset, uint32_t) {
    return outcome(disk(handle).take_time(&Speed::read_us) &&
                   pread(disk(handle).fd(), buffer, count, static_cast<off_t>(offset)) == count);
  };
  described.pwrite = [](void* handle, const void* buffer, uint32_t count, uint64_t offset, uint32_t) {
    return outcome(disk(handle).take_time(&Speed::write_us) &&
                   pwrite(disk(handle).fd(), buffer, count, static_cast<off_t>(offset)) == count);
  };
  described.flush = [](void*, uint32_t) { return 0; };  // the guest's power is cut, never the host's
  described.trim = punch;
  described.zero = punch;
  return described;
}

nbdkit_plugin plugin = describe();

}  // namespace

NBDKIT_REGISTER_PLUGIN(plugin)
