// What users do to a pool. Any failed call ends it with status 1. Timed work also ends on SIGTERM.
//   metadata DIR MIB            adds that much metadata, as extended attributes
//   leaves DIR COUNT            files whose inodes each lie in a leaf of their own
//   files DIR COUNT             a tree of small files, which btrfs keeps in its metadata
//   sources DIR MIB             a tree of files from 3 to 100 KiB, which compress to about half
//   tree DIR COUNT              a tree of files from 2.5 to 80 KiB, most of them short, as source files are
//   age DIR SOURCE NEIGHBOURS   copies the files that standard input names from SOURCE in shuffled order, as years of
//                               edits leave them. Each is followed by a file in NEIGHBOURS, of which half go again
//   replay FILE PER_SECOND      reads what standard input lists as SECTOR COUNT, past the page cache
//   mixed DIR MIB KEEP_MIB      writes that much in small files and half as much in large ones, at a steady pace,
//                               deleting files at random beyond KEEP_MIB
//   allocate DIR MIB_PER_S SECONDS [KEEP_MIB]   allocates without writing, deleting the oldest beyond KEEP_MIB
//   churn DIR SECONDS PAUSE_MS  writes, replaces and deletes small and large files, 100 MiB at most at a time
//   commit DIR SECONDS PAUSE_MS commits one transaction after another
//   read FILE READERS SECONDS [sequential]      prints: slowest reader's reads per second, everyone's, p99 in ms
// With WORKLOAD_TIMELINE set, `read` writes the slowest reader's mean latency in each second to that file.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <functional>
#include <future>
#include <iostream>
#include <random>
#include <thread>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "policies/core/names.hpp"

namespace tierd {
namespace {

std::atomic<bool> stopped = false;

Fd create(const std::string& path) {
  Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0644));
  if (!file) fail_with_errno("cannot create " + path);
  return file;
}

void write_file(const std::string& path, const std::string& content) {
  if (!write_all(create(path).get(), content)) fail_with_errno("cannot write " + path);
}

void add_metadata(const std::string& folder, size_t files, int leaves_each) {
  const std::string one_leaf(15'000, 'm');
  for (size_t index = 0; index < files && !stopped; ++index) {
    const Fd file = create(folder + "/" + std::to_string(index));
    for (int leaf = 0; leaf < leaves_each; ++leaf) {
      const std::string key = "user." + std::to_string(leaf);
      if (fsetxattr(file.get(), key.c_str(), one_leaf.data(), one_leaf.size(), 0) != 0) fail_with_errno("setxattr");
    }
  }
}

void add_files(const std::string& folder, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    const std::string parent = folder + "/" + std::to_string(index % (count / 100 + 1));
    make_directories(parent);
    write_file(parent + "/" + std::to_string(index), std::to_string(index) + std::string(1500, 'f'));
  }
}

std::string text_of_size(Bytes size, std::mt19937_64& random) {
  std::vector<uint64_t> letters(size / sizeof(uint64_t));
  for (uint64_t& eight : letters) eight = (random() & 0x0f0f0f0f0f0f0f0f) | 0x6060606060606060;
  return {reinterpret_cast<const char*>(letters.data()), letters.size() * sizeof(uint64_t)};
}

std::string source_path(const std::string& folder, size_t index) {
  return folder + "/" + std::to_string(index / 50) + "/" + std::to_string(index);
}

// Returns its size.
Bytes write_source(const std::string& folder, size_t index, std::mt19937_64& random) {
  make_directories(folder + "/" + std::to_string(index / 50));
  const std::string text = text_of_size(3 * KiB + random() % (97 * KiB), random);
  write_file(source_path(folder, index), text);
  return text.size();
}

void add_sources(const std::string& folder, Bytes amount) {
  std::mt19937_64 random(1);
  for (Bytes written = 0, index = 0; written < amount && !stopped; ++index)
    written += write_source(folder, index, random);
}

void add_tree(const std::string& folder, size_t count) {
  std::mt19937_64 random(1);
  std::exponential_distribution<double> beyond_inline(1 / real(10 * KiB));
  for (size_t index = 0; index < count; ++index) {
    const std::string parent = folder + "/" + std::to_string(index / 20);
    make_directories(parent);
    const Bytes size = std::min(2560 + static_cast<Bytes>(beyond_inline(random)), 80 * KiB);
    write_file(parent + "/" + std::to_string(index), text_of_size(size, random));
  }
}

void age(const std::string& folder, const std::string& source, const std::string& neighbours) {
  namespace fs = std::filesystem;
  std::vector<std::string> names;
  for (std::string name; std::getline(std::cin, name);) names.push_back(name);
  std::mt19937_64 random(1);
  const std::string more(4 * KiB, 'm');
  std::shuffle(names.begin(), names.end(), random);
  for (size_t index = 0; index < names.size(); ++index) {
    const fs::path copy = fs::path(folder) / names[index];
    fs::create_directories(copy.parent_path());
    fs::copy_file(fs::path(source) / names[index], copy);
    write_source(neighbours, index, random);
    // It stands for the metadata of a dozen more.
    if (setxattr(source_path(neighbours, index).c_str(), "user.more", more.data(), more.size(), 0) != 0)
      fail_with_errno("setxattr");
  }
  if (syncfs(create(neighbours + "/stamp").get()) != 0) fail_with_errno("cannot sync " + folder);
  for (size_t index = 0; index < names.size(); index += 2) fs::remove(source_path(neighbours, index));
}

void replay(const std::string& path, double rate) {
  constexpr Bytes kSector = 512;
  constexpr Bytes kBlock = 4 * KiB;
  const Fd file(open(path.c_str(), O_RDONLY | O_DIRECT));
  const std::unique_ptr<void, decltype(&free)> buffer(aligned_alloc(kBlock, MiB), free);
  Seconds due = uptime();
  for (Bytes sector = 0, count = 0; !stopped && std::cin >> sector >> count;) {
    const Bytes from = round_down(sector * kSector, kBlock);
    const Bytes length = std::min(round_up((sector + count) * kSector, kBlock) - from, MiB);
    if (pread(file.get(), buffer.get(), length, static_cast<off_t>(from)) < 0) fail_with_errno("cannot read " + path);
    if ((due += 1 / rate) > uptime() + 0.01) sleep_for(due - uptime());
  }
}

void write_mixed(const std::string& folder, Bytes amount, Bytes keep) {
  constexpr Bytes kRound = 20 * MiB;
  std::mt19937_64 random(1);
  std::vector<std::pair<size_t, Bytes>> kept;
  Bytes held = 0;
  for (Bytes round = 0, written = 0, index = 0; written < amount && !stopped; ++round, sleep_for(0.2)) {
    for (; written < (round + 1) * kRound; ++index) {
      const Bytes size = kept.emplace_back(index, write_source(folder + "/small", index, random)).second;
      written += size;
      for (held += size; held > keep; kept.pop_back()) {
        std::swap(kept[random() % kept.size()], kept.back());
        const auto [victim, freed] = kept.back();
        unlink(source_path(folder + "/small", victim).c_str());
        held -= freed;
      }
    }
    write_file(folder + "/large" + std::to_string(round % 8), std::string(kRound / 2, 'l'));
    if (syncfs(create(folder + "/stamp").get()) != 0) fail_with_errno("cannot sync " + folder);
  }
}

void allocate(const std::string& folder, double rate, Seconds duration, size_t keep) {
  constexpr size_t kFileMiB = 50;
  const Seconds began = uptime();
  for (size_t index = 0; uptime() < began + duration && !stopped; ++index) {
    const Fd file = create(folder + "/" + std::to_string(index % (keep / kFileMiB)));
    if (fallocate(file.get(), 0, 0, kFileMiB * MiB) != 0) fail_with_errno("fallocate");
    sleep_for(std::max(0.0, began + real((index + 1) * kFileMiB) / rate - uptime()));
  }
}

void churn(const std::string& folder, Seconds duration, Seconds pause) {
  std::mt19937 random(1);
  for (const Seconds end = uptime() + duration; uptime() < end && !stopped; sleep_for(pause)) {
    const bool large = random() % 100 == 0;
    const std::string path =
        folder + (large ? "/large" + std::to_string(random() % 4) : "/" + std::to_string(random() % 500));
    write_file(path, std::string(large ? 9 * MiB : random() % (64 * KiB), 'c'));
    if (random() % 4 == 0 && unlink(path.c_str()) != 0) fail_with_errno("cannot delete " + path);
  }
}

// By syncfs(), since the ioctl leaves the work to a kernel thread, which lacks this process's priority.
void keep_committing(const std::string& folder, Seconds duration, Seconds pause) {
  const Fd top = open_folder(folder);
  const Fd file(openat(top.get(), "committed", O_CREAT | O_WRONLY, 0600));
  for (const Seconds end = uptime() + duration; uptime() < end && !stopped; sleep_for(pause)) {
    if (futimens(file.get(), nullptr) != 0 || syncfs(file.get()) != 0) fail_with_errno("cannot commit");
  }
}

std::vector<Seconds> read_until(const std::string& path, Seconds end, bool sequential, size_t seed) {
  const Bytes block = sequential ? MiB : 4 * KiB;
  const Fd file(open(path.c_str(), O_RDONLY | O_DIRECT));
  if (!file) fail_with_errno("cannot open " + path);
  const Bytes blocks = static_cast<Bytes>(lseek(file.get(), 0, SEEK_END)) / block;
  const std::unique_ptr<void, decltype(&free)> buffer(aligned_alloc(4 * KiB, block), free);
  std::mt19937_64 random(seed);
  std::vector<Seconds> latencies;
  for (Seconds began = uptime(); began < end && !stopped;) {
    const Bytes offset = (sequential ? latencies.size() : random()) % blocks * block;
    if (pread(file.get(), buffer.get(), block, static_cast<off_t>(offset)) < 0) fail_with_errno("cannot read " + path);
    const Seconds now = uptime();
    latencies.push_back(now - std::exchange(began, now));
  }
  return latencies;
}

void write_timeline(const std::string& path, const std::vector<std::vector<Seconds>>& latencies, Seconds duration) {
  std::vector<double> fewest(static_cast<size_t>(duration), 1e9);
  for (const auto& reader : latencies) {
    std::vector<double> reads(fewest.size() + 1);
    Seconds time = 0;
    for (const Seconds latency : reader) ++reads[std::min(static_cast<size_t>(time += latency), fewest.size())];
    for (size_t second = 0; second < fewest.size(); ++second) fewest[second] = std::min(fewest[second], reads[second]);
  }
  write_file(path, join(fewest, " ", [](double reads) { return decimal(1000 / std::max(reads, 1.0), 1); }));
}

// The `pid` policy picks a mirror by the thread's id. Another process may take an id between two of these threads, so
// they are started until each remainder has one, and no mirror is left unread.
void run_on_every_mirror(size_t count, const std::function<void(size_t)>& work) {
  std::vector<std::jthread> threads(count);
  for (size_t started = 0; started < count;) {
    std::promise<size_t> claim;
    auto claimed = claim.get_future();
    std::jthread thread([&, claim = std::move(claim)]() mutable {
      const size_t index = static_cast<size_t>(gettid()) % count;
      const bool is_first = !threads[index].joinable();
      claim.set_value(index);
      if (is_first) work(index);
    });
    std::jthread& place = threads[claimed.get()];
    if (place.joinable()) continue;
    place = std::move(thread);
    ++started;
  }
}

void measure_reads(const std::string& path, size_t readers, Seconds duration, bool sequential) {
  std::vector<std::vector<Seconds>> latencies(readers);
  const Seconds began = uptime();
  run_on_every_mirror(readers,
                      [&](size_t index) { latencies[index] = read_until(path, began + duration, sequential, index); });
  const Seconds taken = uptime() - began;
  if (const char* timeline = getenv("WORKLOAD_TIMELINE")) write_timeline(timeline, latencies, duration);
  std::vector<Seconds> all;
  size_t fewest = ~size_t{0};
  for (const auto& reader : latencies) {
    all.insert(all.end(), reader.begin(), reader.end());
    fewest = std::min(fewest, reader.size());
  }
  std::ranges::sort(all);
  std::cout << decimal(real(fewest) / taken, 1) << " " << decimal(real(all.size()) / taken, 1) << " "
            << decimal(1000 * all.at(all.size() * 99 / 100), 1) << "\n";
}

void run(const std::vector<std::string>& arguments) {
  const std::string& work = arguments.at(0);
  const std::string& path = arguments.at(1);
  const auto count = [&](size_t index) { return std::stoul(arguments.at(index)); };
  const auto amount = [&](size_t index) { return std::stod(arguments.at(index)); };
  if (work == "read") return measure_reads(path, count(2), amount(3), arguments.back() == "sequential");
  if (work == "replay") return replay(path, amount(2));
  make_directories(path);
  if (work == "age") return age(path, arguments.at(2), arguments.at(3));
  if (work == "metadata") return add_metadata(path, count(2), 64);
  if (work == "leaves") return add_metadata(path, count(2), 2);
  if (work == "files") return add_files(path, count(2));
  if (work == "sources") return add_sources(path, count(2) * MiB);
  if (work == "tree") return add_tree(path, count(2));
  if (work == "mixed") return write_mixed(path, count(2) * MiB, count(3) * MiB);
  if (work == "allocate") return allocate(path, amount(2), amount(3), arguments.size() > 4 ? count(4) : ~size_t{0});
  if (work == "churn") return churn(path, amount(2), amount(3) / 1000);
  if (work == "commit") return keep_committing(path, amount(2), amount(3) / 1000);
  throw Error("unknown work: " + work);
}

}  // namespace
}  // namespace tierd

int main(int argc, char** argv) try {
  signal(SIGTERM, [](int) { tierd::stopped = true; });
  tierd::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << "workload: " << error.what() << "\n";
  return 1;
}
