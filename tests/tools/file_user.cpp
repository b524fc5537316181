// What users do to the files that tierd moves. Any failed call or wrong byte ends it with status 1.
//   race DIR SECONDS                  overwrites, appends to, truncates, punches, clones and renames files of its own,
//                                     and checks each against what it should hold. It ends early on SIGTERM.
//   lease FILE                        holds a write lease until SIGTERM, and fails if that is broken
//   verity FILE                       protects the file with fs-verity
//   skewed DIR FIRST READERS SECONDS [READS_PER_S]
//                                     reads the files 0, 1, ... at random past the page cache. Nine reads in ten go to
//                                     the tenth of them that begins with FIRST. Prints the reads per second.
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/fsverity.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <iostream>
#include <random>
#include <thread>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/files.hpp"

namespace tierd {
namespace {

std::atomic<bool> stopped = false;

void require(bool succeeded, const std::string& what) {
  if (!succeeded) fail_with_errno(what);
}

class Racer {
 public:
  explicit Racer(const std::string& folder) : folder_(folder) {
    make_directories(folder);
    for (size_t index = 0; index < 12; ++index) {
      File& file = files_.emplace_back(File{new_name()});
      write_at(file, 0, index % 2 == 0 ? 3 * MiB + index : 50 * KiB + index);
    }
  }

  void act() {
    File& file = files_[random_() % files_.size()];
    const Bytes at = random_() % (file.content.size() + 1);
    const Bytes length = 1 + random_() % (random_() % 4 == 0 ? MiB : 16 * KiB);
    switch (random_() % 8) {
      case 0:
        file.content.resize(at + length / 2);
        return require(ftruncate(open_file(file).get(), std::ssize(file.content)) == 0, "truncate");
      case 1:
        std::fill_n(file.content.begin() + static_cast<ptrdiff_t>(at), std::min(length, file.content.size() - at), 0);
        return require(fallocate(open_file(file).get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                 static_cast<off_t>(at), static_cast<off_t>(length)) == 0,
                       "punch");
      case 2: {
        const std::string old = std::exchange(file.path, new_name());
        return require(rename(old.c_str(), file.path.c_str()) == 0, "rename");
      }
      case 3: {
        File clone{new_name(), file.content};
        require(ioctl(open_file(clone).get(), FICLONE, open_file(file).get()) == 0, "clone");
        return require(unlink(std::exchange(file, clone).path.c_str()) == 0, "unlink");
      }
      case 4:
        return check(file);
      default:
        return write_at(file, std::min(at, 4 * MiB), length);
    }
  }

  void check_all() const { std::ranges::for_each(files_, check); }

 private:
  struct File {
    std::string path;
    std::string content;
  };

  std::string new_name() { return folder_ + "/" + std::to_string(names_++); }

  static Fd open_file(const File& file) {
    Fd opened(open(file.path.c_str(), O_RDWR | O_CREAT, 0644));
    require(static_cast<bool>(opened), "open " + file.path);
    return opened;
  }

  void write_at(File& file, Bytes at, Bytes length) {
    std::string bytes(length, static_cast<char>(random_()));
    for (Bytes index = 0; index < length; index += 512) bytes[index] = static_cast<char>(random_());
    file.content.resize(std::max(file.content.size(), at + length));
    file.content.replace(at, length, bytes);
    require(pwrite(open_file(file).get(), bytes.data(), length, static_cast<off_t>(at)) == std::ssize(bytes), "write");
  }

  static void check(const File& file) {
    const Fd opened = open_file(file);
    require(fsync(opened.get()) == 0, "fsync");
    posix_fadvise(opened.get(), 0, 0, POSIX_FADV_DONTNEED);
    if (read_file(file.path) != file.content) throw Error(file.path + " does not read as it was written");
  }

  std::string folder_;
  std::mt19937_64 random_{1};
  std::vector<File> files_;
  size_t names_ = 0;
};

void race(const std::string& folder, Seconds duration) {
  Racer racer(folder);
  for (const Seconds end = uptime() + duration; uptime() < end && !stopped; sleep_for(0.005)) racer.act();
  racer.check_all();
}

void hold_lease(const std::string& path) {
  signal(SIGIO, [](int) { _exit(1); });
  const Fd file(open(path.c_str(), O_RDWR));
  require(fcntl(file.get(), F_SETLEASE, F_WRLCK) == 0, "lease");
  while (!stopped) sleep_for(0.05);
}

void enable_verity(const std::string& path) {
  const fsverity_enable_arg settings{.version = 1, .hash_algorithm = FS_VERITY_HASH_ALG_SHA256, .block_size = 4096};
  require(ioctl(Fd(open(path.c_str(), O_RDONLY)).get(), FS_IOC_ENABLE_VERITY, &settings) == 0, "verity");
}

void read_skewed(const std::string& folder, size_t first, size_t readers, Seconds duration, double rate) {
  constexpr Bytes kBlock = 4 * KiB;
  std::vector<Fd> files;
  for (size_t count = list_directory(folder).size(); files.size() < count;) {
    const std::string path = folder + "/" + std::to_string(files.size());
    require(static_cast<bool>(files.emplace_back(open(path.c_str(), O_RDONLY | O_DIRECT))), "open " + path);
  }
  const Bytes blocks = static_cast<Bytes>(lseek(files.front().get(), 0, SEEK_END)) / kBlock;
  std::atomic<size_t> reads = 0;
  const Seconds began = uptime();
  const auto read = [&](size_t seed) {
    alignas(kBlock) std::array<char, kBlock> buffer{};
    for (std::mt19937_64 random(seed); uptime() < began + duration && !stopped;) {
      const size_t hot = files.size() / 10;
      const size_t index =
          (first + (random() % 10 != 0 ? random() % hot : hot + random() % (files.size() - hot))) % files.size();
      require(pread(files[index].get(), buffer.data(), kBlock, static_cast<off_t>(random() % blocks * kBlock)) > 0,
              "read");
      if (const Seconds early = began + real(++reads) / rate - uptime(); early > 0.005) sleep_for(early);
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(readers);
  // A run of another length reads other blocks, or a cache would only have to remember the run before.
  const size_t seed = 1000 * static_cast<size_t>(duration) + first;
  for (size_t index = 0; index < readers; ++index) threads.emplace_back(read, seed + index);
  threads.clear();
  std::cout << decimal(real(reads) / (uptime() - began), 1) << "\n";
}

void run(const std::vector<std::string>& arguments) {
  const std::string& work = arguments.at(0);
  const std::string& path = arguments.at(1);
  if (work == "race") return race(path, std::stod(arguments.at(2)));
  if (work == "lease") return hold_lease(path);
  if (work == "verity") return enable_verity(path);
  if (work != "skewed") throw Error("unknown work: " + work);
  read_skewed(path, std::stoul(arguments.at(2)), std::stoul(arguments.at(3)), std::stod(arguments.at(4)),
              arguments.size() > 5 ? std::stod(arguments[5]) : 1e9);
}

}  // namespace
}  // namespace tierd

int main(int argc, char** argv) try {
  signal(SIGTERM, [](int) { tierd::stopped = true; });
  tierd::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << "file-user: " << error.what() << "\n";
  return 1;
}
