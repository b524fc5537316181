// A snapshot of where everything lies on one filesystem.
#pragma once

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "policies/core/names.hpp"
#include "policies/core/tunables.hpp"

namespace tierd {

using DevId = uint64_t;

// In the order of the patched kernels' hint values.
enum class Role { prefer_data, prefer_metadata, metadata_only, data_only, prefer_none, none };
constexpr auto names_of(Role) {
  return std::array{"prefer-data", "prefer-metadata", "metadata-only", "data-only", "prefer-none", "none"};
}

enum class Kind { data, metadata, system };
constexpr auto names_of(Kind) { return std::array{"data", "metadata", "system"}; }
inline constexpr std::array kKinds{Kind::data, Kind::metadata, Kind::system};

// Who has a right to SSD space, in the order in which they get it.
enum class Claim { metadata, fast, small, hot, writes, chance, none };
constexpr auto names_of(Claim) { return std::array{"metadata", "fast", "small", "hot", "writes", "chance", "none"}; }

// Where a chunk belongs. One that may lie on either stays where it is.
enum class Tier { ssd, hdd, either };

// All that decides which devices suit a chunk.
struct Affinity {
  bool is_data = true;
  Tier tier = Tier::hdd;
  auto operator<=>(const Affinity&) const = default;
};
inline constexpr Affinity kMetadataOnSsds{false, Tier::ssd};
inline constexpr Affinity kDataOnSsds{true, Tier::ssd};
inline constexpr Affinity kDataOnHdds{true, Tier::hdd};
// The one by which a kernel with allocator hints treats a kind.
constexpr Affinity usual_affinity(Kind kind) { return kind == Kind::data ? kDataOnHdds : kMetadataOnSsds; }

template <class Value>
struct PerKind {
  std::array<Value, kKinds.size()> values{};
  Value& operator[](Kind kind) { return values.at(static_cast<size_t>(kind)); }
  const Value& operator[](Kind kind) const { return values.at(static_cast<size_t>(kind)); }
};

enum class Profile { single, dup, raid0, raid1, raid1c3, raid1c4, raid10, raid5, raid6 };
constexpr auto names_of(Profile) {
  return std::array{"single", "dup", "raid0", "raid1", "raid1c3", "raid1c4", "raid10", "raid5", "raid6"};
}

struct Geometry {
  size_t copies = 1;
  size_t parity = 0;
  size_t min_devices = 1;
  size_t device_multiple = 1;
  size_t stripes_per_device = 1;
  bool striped = false;  // spreads over every device that has room

  size_t data_stripes(size_t stripes) const { return (stripes - parity) / copies; }
  bool mirrored() const { return copies > stripes_per_device; }
};
Geometry geometry(Profile profile);
// Higher for a profile that survives more. Dup, which survives bad sectors but no lost disk, lies above single.
size_t redundancy(Profile profile);

inline constexpr Bytes kStripeUnit = 64 * KiB;

struct Stripe {
  DevId devid = 0;
  Bytes offset = 0;
  bool operator==(const Stripe&) const = default;
};

// As btrfs_calc_block_group_size_class() has them. A data chunk takes the class of its first extent.
enum class SizeClass { small, medium, large };
constexpr auto names_of(SizeClass) { return std::array{"small", "medium", "large"}; }
constexpr Bytes longest_extent(SizeClass size_class) {
  return std::array{tunables::kSmallExtent, tunables::kLongestPiece, 256 * MiB}.at(static_cast<size_t>(size_class));
}
constexpr SizeClass size_class_of(Bytes length) {
  if (length <= longest_extent(SizeClass::small)) return SizeClass::small;
  return length <= longest_extent(SizeClass::medium) ? SizeClass::medium : SizeClass::large;
}
// About the shortest, and whole sectors of any size.
constexpr Bytes short_extent(SizeClass size_class) {
  return std::array{Bytes{0}, tunables::kSmallExtent, tunables::kLongestPiece}.at(static_cast<size_t>(size_class)) +
         kStripeUnit;
}
// The longest that a write makes. Only preallocation makes longer ones.
constexpr Bytes longest_write(SizeClass size_class) { return std::min(longest_extent(size_class), 128 * MiB); }
inline constexpr std::array kSizeClasses{SizeClass::small, SizeClass::medium, SizeClass::large};
// Those in which copies of files are written. Where the kernel has none, every copy counts as medium.
inline constexpr std::array kCopyClasses{SizeClass::small, SizeClass::medium};

template <class Value>
struct ByClass {
  std::array<Value, kSizeClasses.size()> values{};

  Value& operator[](SizeClass size_class) { return values.at(static_cast<size_t>(size_class)); }
  const Value& operator[](SizeClass size_class) const { return values.at(static_cast<size_t>(size_class)); }
  Value total() const { return values[0] + values[1] + values[2]; }
  void add(const ByClass& more) {
    for (const SizeClass size_class : kSizeClasses) (*this)[size_class] += more[size_class];
  }
};
using BytesByClass = ByClass<Bytes>;

// Of a data chunk, from a sample of its extents. What tierd merely holds there counts as free.
struct Contents {
  std::optional<SizeClass> size_class;  // none if it was not sampled, or is empty. Medium where the kernel has none
  Bytes small = 0;                      // of what is used, in small extents
  Bytes medium = 0;
  Bytes room = 0;  // free, in runs that fit any write of its class
  Bytes gaps = 0;  // free, in runs that fit some
  Bytes gap_count = 0;
  Bytes held = 0;
  bool is_anchored = false;  // as room for writes
};

// What a data chunk is worth to each claim.
struct Worth {
  Bytes named = 0;     // of files that their owner wants on the SSDs
  Bytes copyable = 0;  // of that, what a free rewrite would move otherwise
  float small_files = 0;
  float doubt = 0;  // of that estimate; zero where none was made
  float slow_share = 0;
  float bulk_share = 0;  // of its small extents, in larger files
  float seeks = 0;
  bool is_demoted = false;  // its owner wants it off the SSDs
};

struct Chunk {
  Bytes start = 0;
  Bytes length = 0;
  Bytes used = 0;  // the whole length where it was not looked up
  Kind kind = Kind::data;
  Profile profile = Profile::single;
  std::vector<Stripe> stripes;
  Claim owner = kind == Kind::data ? Claim::none : Claim::metadata;
  Tier target = usual_affinity(kind).tier;
  bool is_requested = false;  // it stands for a ChunkRequest, and is in no chunk map
  bool is_steered = false;    // when it moves, the gaps on the other tier are held, so that none of it ends there
  Contents contents;
  Worth worth;

  Bytes stripe_length() const { return length / geometry(profile).data_stripes(stripes.size()); }
  bool is_mostly_small() const { return contents.small > used / 2; }
  Affinity affinity() const { return {kind == Kind::data, target}; }
  // What must find room on its target tier. Large extents leave small ones when their chunk moves.
  Bytes payload() const { return owner == Claim::small ? contents.small : used; }
  // Whether the step that places it plugs every chunk that lands badly, so that nothing goes there.
  bool comes_with_plugs() const { return is_steered || is_requested; }
  bool touches(DevId devid) const;
  std::vector<DevId> devids() const;  // sorted, each once
};

// A data chunk that tierd made for copies of files. Its unused room is plugged, so that no other writer takes it.
// One without a claim lies on the HDDs, and is tierd's only while files are being demoted.
struct FileChunk {
  Bytes start = 0;
  Claim claim = Claim::fast;
  SizeClass size_class = SizeClass::medium;
  Bytes plugs = 0;       // with the anchors, which stay for as long as the chunk is tierd's
  Bytes releasable = 0;  // without them
  Bytes held = 0;        // by files
  Bytes room = 0;        // for more copies, once the plugs are released

  Bytes open_room() const { return minus_or_zero(room, releasable); }
};

struct Device {
  DevId id = 0;
  Bytes size = 0;
  Role role = Role::prefer_data;
  bool role_by_hand = false;
  bool temporary = false;               // removable, USB or RAM-backed
  std::vector<std::string> disks;       // the physical disks beneath it
  std::optional<Role> hint;             // what the running kernel's allocator is told
  std::optional<Seconds> read_latency;  // the mean since boot, once it has been read enough to tell

  bool is_ssd = false;
  bool keeps_data = false;      // an SSD on which data may stay
  Bytes metadata_reserved = 0;  // unallocated space that data must leave to metadata

  bool shares_disk_with(const Device& other) const;
};

// In a list with an entry for each device. Most pools number theirs from 1 without a gap.
template <class Entry>
std::optional<size_t> find_place(DevId id, const std::vector<Entry>& entries) {
  if (id - 1 < entries.size() && entries[id - 1].id == id) return id - 1;
  const auto found = std::ranges::find(entries, id, &Entry::id);
  return found == entries.end() ? std::nullopt : std::optional<size_t>(found - entries.begin());
}

template <class Entry>
size_t place_of(DevId id, const std::vector<Entry>& entries) {
  if (const auto place = find_place(id, entries)) return *place;
  throw std::out_of_range("devid " + std::to_string(id) + " is not a member");
}

struct Layout {
  std::vector<Device> devices;
  std::vector<Chunk> chunks;           // by start
  std::vector<FileChunk> file_chunks;  // by start
  PerKind<Bytes> chunk_size;           // the kernel's limit for a new chunk
  PerKind<Bytes> free_inside;          // unused room in existing chunks
  Bytes data_used = 0;                 // as of the last commit
  bool narrow_stripes = true;          // raid0 on one device and raid10 on two
  bool data_only_ranks_last = false;   // a bug of the hint patches for 6.12
  bool size_classes = true;            // the kernel keeps small extents in chunks of their own

  const Device& device(DevId id) const;
  const Chunk* chunk_at(Bytes start) const;
  const FileChunk* file_chunk_at(Bytes start) const;
  Profile profile(Kind kind) const;  // of several, the most redundant, and then the newest
  Geometry geometry_of(Kind kind) const;
};

// Whether all of it lies on the devices that take promoted data.
bool is_on_ssds(const Layout& layout, const Chunk& chunk);
// Whether it keeps off those devices, or partly so where the others are too few for its profile.
bool suits_demoted_data(const Layout& layout, const Chunk& chunk);

// Whether it lies on SSDs that keep data, is known to have a size class, and is not kept for copies.
bool offers_room(const Layout& layout, const Chunk& chunk);
// Long extents leave some of it unused.
constexpr Bytes usable_in_new_chunk(Bytes length, SizeClass size_class) {
  return length - (size_class == SizeClass::small ? 0 : std::min(longest_write(size_class), length / 8));
}
// What of it must find room on its target tier.
BytesByClass payload_by_class(const Layout& layout, const Chunk& chunk);
// Of chunks by start.
const Chunk* chunk_holding(const std::vector<Chunk>& chunks, Bytes address);
const FileChunk* file_chunk_holding(const Layout& layout, Bytes address);

// Enough to find it in the case.
std::string describe_disk(DevId id, const std::string& path, const std::string& model, const std::string& serial);
std::string devids_text(const std::vector<DevId>& devids);

}  // namespace tierd
