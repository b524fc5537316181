#include "files/mirror_check.hpp"

#include <fcntl.h>

#include "base/clock.hpp"
#include "btrfs/backrefs.hpp"
#include "btrfs/disk_stats.hpp"
#include "btrfs/extents.hpp"
#include "policies/files/coverage.hpp"
#include "policies/model/device_map.hpp"

namespace tierd {
namespace {

constexpr Bytes kSmallestSector = 4 * KiB;
constexpr Bytes kComparedAtOnce = MiB;
// A write reaches one mirror before the other.
constexpr int kLooks = 3;
constexpr Seconds kBetweenLooks = 0.1;

std::vector<std::string_view> sector_of(const std::vector<std::string>& mirrors, Bytes at) {
  std::vector<std::string_view> copies;
  copies.reserve(mirrors.size());
  for (const std::string_view mirror : mirrors) copies.push_back(mirror.substr(at, kSmallestSector));
  return copies;
}

}  // namespace

std::vector<std::string> MirrorCheck::read_mirrors(const Chunk& chunk, FileRange addresses) {
  std::vector<Stripe> copies = copies_of(chunk, addresses.from);
  if (chunk.profile == Profile::dup)
    copies.push_back({chunk.stripes[1].devid, chunk.stripes[1].offset + addresses.from - chunk.start});
  const Bytes length = addresses.to - addresses.from;
  const std::unique_ptr<char, decltype(&free)> buffer(static_cast<char*>(aligned_alloc(kSmallestSector, length)), free);
  std::vector<std::string> mirrors;
  for (const Stripe& copy : copies) {
    Fd& device = devices_[copy.devid];
    if (const auto place = device ? std::nullopt : find_place(copy.devid, facts_.members)) {
      const Member& member = facts_.members[*place];
      device = open_for_direct_reads(member.block.value_or(BlockDevice{}), member.path);
    }
    if (pread(device.get(), buffer.get(), length, static_cast<off_t>(copy.offset)) != static_cast<ssize_t>(length))
      fail_with_errno("cannot read a mirror from " + devids_text({copy.devid}));
    mirrors.emplace_back(buffer.get(), length);
  }
  return mirrors;
}

bool MirrorCheck::mirrors_differ(const Chunk& chunk, const FileExtent& part, int file) {
  const FileRange addresses{part.address + part.skipped, part.address + part.skipped + part.length};
  const Geometry shape = geometry(chunk.profile);
  const Bytes unit = shape.striped ? kStripeUnit : kComparedAtOnce;
  for (Bytes from = addresses.from; shape.copies > 1 && from < addresses.to;) {
    const FileRange block{from, std::min(addresses.to, chunk.start + round_down(from - chunk.start, unit) + unit)};
    from = block.to;
    const auto first = read_mirrors(chunk, block);
    std::vector<Bytes> differing;
    for (Bytes at = 0; at < block.to - block.from; at += kSmallestSector) {
      const auto copies = sector_of(first, at);
      if (std::ranges::count(copies, copies.front()) < std::ssize(copies)) differing.push_back(at);
    }
    for (int look = 1; look < kLooks && !differing.empty(); ++look) {
      sleep_for(kBetweenLooks);
      if (file >= 0) sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE);
      const auto now = read_mirrors(chunk, block);
      std::erase_if(differing, [&](Bytes at) { return sector_of(now, at) != sector_of(first, at); });
    }
    if (!differing.empty()) return true;
  }
  return false;
}

bool has_differing_mirrors(const PoolFacts& facts, const Chunk& chunk, const std::function<bool()>& stopping) {
  if (chunk.kind != Kind::data || geometry(chunk.profile).copies == 1) return false;
  const Btrfs btrfs(facts.pool.filesystem);
  FileTree tree(btrfs);
  Backrefs backrefs(btrfs, tree);
  MirrorCheck check(facts);
  for (const DataExtent& extent : extents_without_checksums(btrfs, chunk)) {
    if (stopping()) throw Interrupted();
    auto holders = backrefs.writable_holders(extent.start);
    if (holders.empty()) holders = backrefs.readers_of(extent.start, {});
    Coverage compared;
    for (const auto& [file, held] : holders) {
      // Preallocated space has none either, and its mirrors hold whatever was there before.
      if (!held.written || tree.inode(file).value_or(Inode{}).checksummed) continue;
      try {
        const auto differs = [&](const FileExtent& part) { return check.mirrors_differ(chunk, part); };
        if (std::ranges::any_of(compared.add(held), differs)) return true;
      } catch (const Error&) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace tierd
