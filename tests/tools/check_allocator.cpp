// Usage: check-allocator MOUNT SEED
// Makes the kernel allocate chunks in a pool that it keeps reshaping, and compares each with the model's prediction.
// Prints how many it compared.
#include <fcntl.h>
#include <sys/xattr.h>

#include <algorithm>
#include <iostream>
#include <random>

#include "btrfs/trees.hpp"
#include "pool/survey.hpp"

namespace tierd {
namespace {

std::string text(const std::optional<Chunk>& chunk) {
  if (!chunk) return "nothing";
  auto stripes = chunk->stripes;
  std::ranges::sort(stripes, {}, [](const Stripe& stripe) { return std::pair(stripe.devid, stripe.offset); });
  return name(chunk->kind) + " of " + std::to_string(chunk->length) + " at " +
         join(stripes, " ", [](const Stripe& s) { return std::to_string(s.devid) + ":" + std::to_string(s.offset); });
}

class Comparison {
 public:
  Comparison(const std::string& mount, uint64_t seed)
      : mount_(mount), pool_(find_pools({}, store_).named(mount)), btrfs_(pool_.filesystem), random_(seed) {}

  size_t run() {
    for (int round = 0; round < 4; ++round) {
      expect_predicted([&] { add_data(round); });
      expect_predicted([&] { balance(any_chunk(Kind::metadata)); });
      expect_predicted([&] { balance(any_chunk(Kind::system)); });
      if (round % 2 == 1) leave_holes(round - 1);
      shrink_a_device();
    }
    return compared_;
  }

 private:
  Layout layout() {
    btrfs_.commit();
    return *read_pool(pool_, store_).layout;
  }

  Chunk any_chunk(Kind kind) {
    auto chunks = layout().chunks;
    std::erase_if(chunks, [&](const Chunk& chunk) { return chunk.kind != kind; });
    return chunks[random_() % chunks.size()];
  }

  void balance(const Chunk& chunk) {
    if (const int error = btrfs_.balance_chunk(chunk.start, chunk.kind)) fail_with_errno("balance", error);
  }

  void add_data(int round) {
    const Fd file(open((mount_ + "/" + std::to_string(round)).c_str(), O_WRONLY | O_CREAT, 0600));
    const auto size = static_cast<off_t>((1 + random_() % 5) * GiB);
    if (fallocate(file.get(), 0, 0, size) != 0) fail_with_errno("fallocate");
  }

  // Only empty chunks are balanced: moving preallocated space would really write it.
  void leave_holes(int file) {
    unlink((mount_ + "/" + std::to_string(file)).c_str());
    for (Chunk& chunk : layout().chunks) {
      look_up_usage(btrfs_, {&chunk});
      if (chunk.kind == Kind::data && chunk.used == 0) balance(chunk);
    }
  }

  void shrink_a_device() {
    const Layout now = layout();
    const Device& device = now.devices[random_() % now.devices.size()];
    const Bytes tail = device.size - Allocator(now).last_extent_end(device.id);
    if (tail > 24 * GiB) btrfs_.resize(device.id, device.size - random_() % (tail / 4 / MiB) * MiB);
  }

  template <class Work>
  void expect_predicted(Work work) {
    const Layout before = layout();
    work();
    Allocator model(before, true);
    for (const Chunk& chunk : layout().chunks) {
      const Chunk* old = before.chunk_at(chunk.start);
      if (old != nullptr && old->stripes == chunk.stripes) continue;
      const auto predicted = model.predict(chunk.kind);
      if (text(predicted) != text(chunk)) throw Error("predicted " + text(predicted) + ", but got " + text(chunk));
      model.add(chunk);
      ++compared_;
    }
  }

  std::string mount_;
  Store store_{"/nonexistent"};
  Pool pool_;
  Btrfs btrfs_;
  std::mt19937_64 random_;
  size_t compared_ = 0;
};

}  // namespace
}  // namespace tierd

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  std::cout << tierd::Comparison(argv[1], std::stoul(argv[2])).run() << "\n";
} catch (const std::exception& error) {
  std::cerr << "check-allocator: " << error.what() << "\n";
  return 1;
}
