#include "btrfs/backrefs.hpp"

#include <endian.h>
#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>

#include "btrfs/disk_stats.hpp"
#include "btrfs/extents.hpp"
#include "btrfs/members.hpp"
#include "btrfs/tree_search.hpp"
#include "btrfs/trees.hpp"
#include "policies/model/device_map.hpp"

namespace tierd {
namespace {

constexpr SearchLimits kExtentItems{4 * KiB};  // one takes at most a sixteenth of a leaf
constexpr size_t kMostCachedRefs = 65'536;     // about 5 MiB

// The on-disk format, where the headers of Linux 6.1 lack it.
constexpr uint8_t kOwnerRefKey = 172;
constexpr int kMostTreeLevels = 8;
struct [[gnu::packed]] LeafHeader {
  std::array<char, BTRFS_CSUM_SIZE + BTRFS_FSID_SIZE> checksum_and_fsid;
  uint64_t address;
  uint64_t flags;
  std::array<char, BTRFS_UUID_SIZE> chunk_tree_uuid;
  uint64_t generation;
  uint64_t owner;
  uint32_t items;
  uint8_t level;
};
struct [[gnu::packed]] LeafItem {
  uint64_t object;
  uint8_t type;
  uint64_t offset;
  uint32_t data_at;  // from the end of the header
  uint32_t data_size;
};

Backrefs::Lead lead_in(std::string_view bytes) {
  const auto ref = item_at<btrfs_extent_data_ref>(bytes);
  return {{le64toh(ref.root), le64toh(ref.objectid)}, le64toh(ref.offset)};
}

// No checksum is needed, since each lead is checked against the file's own tree.
std::multimap<Bytes, Backrefs::Lead> leads_in_leaf(std::string_view block, Bytes address) {
  const auto header = item_at<LeafHeader>(block);
  block.remove_prefix(sizeof header);
  const size_t items = le32toh(header.items);
  if (le64toh(header.address) != address || header.level != 0 || items > block.size() / sizeof(LeafItem)) return {};
  std::multimap<Bytes, Backrefs::Lead> leads;
  for (size_t index = 0; index < items; ++index) {
    const auto item = item_at<LeafItem>(block, index * sizeof(LeafItem));
    if (item.type != BTRFS_EXTENT_DATA_KEY || le32toh(item.data_size) != sizeof(btrfs_file_extent_item)) continue;
    if (Bytes{le32toh(item.data_at)} + sizeof(btrfs_file_extent_item) > block.size()) return {};
    if (const auto part = file_extent_in(le64toh(item.offset), block.substr(le32toh(item.data_at))))
      leads.insert({part->address, {{le64toh(header.owner), le64toh(item.object)}, part->offset - part->skipped}});
  }
  return leads;
}

std::optional<ExtentItem> last_extent_between(const Btrfs& btrfs, TreeKey first, Bytes last) {
  std::optional<ExtentItem> found;
  const auto take = [&](const TreeKey& key, std::string_view bytes) {
    if (key.type == BTRFS_EXTENT_ITEM_KEY)
      found = {key.object, key.offset, le64toh(item_at<btrfs_extent_item>(bytes).refs)};
  };
  search_tree(btrfs.fd(), BTRFS_EXTENT_TREE_OBJECTID, first, {last, BTRFS_EXTENT_ITEM_KEY, kLastOffset}, take,
              kExtentItems);
  return found;
}

// Only the key of a snapshot has an offset: see create_pending_snapshot.
bool began_as_snapshot(const Btrfs& btrfs, uint64_t subvolume) {
  return search_tree(btrfs.fd(), BTRFS_ROOT_TREE_OBJECTID, {subvolume, BTRFS_ROOT_ITEM_KEY, 1},
                     {subvolume, BTRFS_ROOT_ITEM_KEY, kLastOffset}, [](const TreeKey&, std::string_view) {},
                     {KiB, 1}) > 0;
}

}  // namespace

std::optional<ExtentItem> Backrefs::item_at(Bytes start) {
  return last_extent_between(btrfs_, {start, BTRFS_EXTENT_ITEM_KEY}, start);
}

// A search cannot go backwards, so it begins ever further back. Each costs a pass over a whole leaf, however short it
// is.
std::optional<ExtentItem> Backrefs::item_covering(Bytes address) {
  Bytes last = address;
  for (Bytes reach = 256 * KiB; reach <= GiB; reach *= 4) {
    const Bytes first = minus_or_zero(address, reach);
    if (const auto item = last_extent_between(btrfs_, {first}, last))
      return address - item->start < item->length ? item : std::nullopt;
    last = first;
  }
  return std::nullopt;
}

Backrefs::Refs Backrefs::refs_of(Bytes start) const {
  Refs refs;
  const auto note = [&](uint32_t type, uint64_t value) {
    if (type == BTRFS_TREE_BLOCK_REF_KEY) refs.leads.push_back({{value}});
    if (type == BTRFS_SHARED_BLOCK_REF_KEY || type == BTRFS_SHARED_DATA_REF_KEY) refs.parents.push_back(value);
  };
  const auto take = [&](const TreeKey& key, std::string_view bytes) {
    if (key.type == BTRFS_EXTENT_DATA_REF_KEY) return refs.leads.push_back(lead_in(bytes));
    if (key.type != BTRFS_EXTENT_ITEM_KEY && key.type != BTRFS_METADATA_ITEM_KEY) return note(key.type, key.offset);
    refs.length = key.offset;
    const bool is_data = (le64toh(tierd::item_at<btrfs_extent_item>(bytes).flags) & BTRFS_EXTENT_FLAG_DATA) != 0;
    size_t at = sizeof(btrfs_extent_item);
    if (!is_data && key.type == BTRFS_EXTENT_ITEM_KEY) at += sizeof(btrfs_tree_block_info);
    // Their sizes are those of btrfs_extent_inline_ref_size.
    while (at < bytes.size()) {
      const auto type = tierd::item_at<uint8_t>(bytes, at++);
      if (type == BTRFS_EXTENT_DATA_REF_KEY) {
        refs.leads.push_back(lead_in(bytes.substr(at)));
        at += sizeof(btrfs_extent_data_ref);
        continue;
      }
      if (type != BTRFS_SHARED_DATA_REF_KEY && type != BTRFS_SHARED_BLOCK_REF_KEY && type != BTRFS_TREE_BLOCK_REF_KEY &&
          type != kOwnerRefKey)
        throw Error("an extent has a kind of reference that tierd does not know");
      note(type, le64toh(tierd::item_at<uint64_t>(bytes, at)));
      at += sizeof(uint64_t) + (type == BTRFS_SHARED_DATA_REF_KEY ? sizeof(btrfs_shared_data_ref) : 0);
    }
  };
  search_tree(btrfs_.fd(), BTRFS_EXTENT_TREE_OBJECTID, {start, BTRFS_EXTENT_ITEM_KEY},
              {start, BTRFS_SHARED_DATA_REF_KEY, kLastOffset}, take, kExtentItems);
  return refs;
}

uint64_t Backrefs::family_of(uint64_t subvolume) {
  const auto found = tree_.subvolumes().find(subvolume);
  return found == tree_.subvolumes().end() ? 0 : found->second.family;
}

const std::vector<Backrefs::Relative>& Backrefs::relatives(bool read_only) {
  if (const auto known = relatives_.find(read_only); known != relatives_.end()) return known->second;
  std::vector<Relative> found;
  std::map<uint64_t, bool> orphans;
  for (const auto& [id, subvolume] : tree_.subvolumes()) {
    if (subvolume.read_only != read_only) continue;
    const auto [orphan, is_new] = orphans.try_emplace(subvolume.family);
    if (is_new) orphan->second = subvolume.newest_snapshot > 0 && began_as_snapshot(btrfs_, subvolume.family);
    found.push_back({id, subvolume.family, orphan->second});
  }
  return relatives_[read_only] = std::move(found);
}

// Each snapshot can keep its own version of a leaf (update_ref_for_cow), and this spares reading them all. A reference
// that names a subvolume also serves the snapshots that were taken of it, which have higher ids.
bool Backrefs::may_be_writable(Bytes block, int depth) {
  if (const auto known = writable_blocks_.find(block); known != writable_blocks_.end()) return known->second;
  const Refs refs = refs_of(block);
  const auto has_writable_heir = [&](const Lead& lead) {
    const uint64_t root = lead.file.subvolume;
    const uint64_t family = family_of(root);
    return std::ranges::any_of(relatives(false), [&](const Relative& heir) {
      return heir.id >= root && (heir.family == family || heir.is_orphan);
    });
  };
  const bool is_unknown = (refs.leads.empty() && refs.parents.empty()) || depth == kMostTreeLevels;
  const bool may = is_unknown || std::ranges::any_of(refs.leads, has_writable_heir) ||
                   std::ranges::any_of(refs.parents, [&](Bytes parent) { return may_be_writable(parent, depth + 1); });
  if (writable_blocks_.size() >= kMostCachedRefs) writable_blocks_.clear();
  return writable_blocks_[block] = may;
}

void Backrefs::add(Suspects& suspects, const Lead& lead) {
  const uint64_t root = lead.file.subvolume;
  uint64_t& oldest = suspects[{lead.file.inode, lead.origin}].try_emplace(family_of(root), root).first->second;
  oldest = std::min(oldest, root);
}

void Backrefs::add_leaf(Suspects& suspects, Bytes leaf, Bytes start) {
  if (cache_->leads >= kMostCachedRefs) {
    cache_->leaves.clear();
    cache_->leads = 0;
  }
  auto& leads = cache_->leaves[leaf];
  if (!leads.contains(start)) {  // it is new, or its address has been used again
    leads = read_leaf(leaf, start);
    cache_->leads += 1 + leads.size();
  }
  for (auto [entry, end] = leads.equal_range(start); entry != end; ++entry) add(suspects, entry->second);
}

void Backrefs::open_devices() {
  for (const MemberDevice& member : read_members(btrfs_.uuid(), &btrfs_)) {
    if (member.missing || !member.block) continue;
    if (Fd device = open_for_direct_reads(*member.block, member.path)) devices_[member.id] = std::move(device);
  }
  leaf_size_ = Sysfs(btrfs_.uuid()).node_size();
}

// From the first copy that points at the extent. No ioctl reads a tree block by its address.
std::multimap<Bytes, Backrefs::Lead> Backrefs::read_leaf(Bytes leaf, Bytes start) {
  if (leaf_size_ == 0) open_devices();
  if (chunk_holding(cache_->metadata_chunks, leaf) == nullptr && !std::exchange(has_fresh_chunks_, true)) {
    cache_->metadata_chunks = read_chunk_map(btrfs_).chunks;
    // Mixed block groups count as data.
    if (std::ranges::count(cache_->metadata_chunks, Kind::metadata, &Chunk::kind) > 0)
      std::erase_if(cache_->metadata_chunks, [](const Chunk& chunk) { return chunk.kind != Kind::metadata; });
  }
  const Chunk* chunk = chunk_holding(cache_->metadata_chunks, leaf);
  if (chunk == nullptr) return {};
  const std::unique_ptr<char, decltype(&free)> block(static_cast<char*>(aligned_alloc(4 * KiB, leaf_size_)), free);
  const auto read_copy = [&](size_t copy) {
    // On an old filesystem a leaf can span two stripes.
    for (Bytes done = 0; done < leaf_size_;) {
      const Bytes length = std::min(leaf_size_ - done, kStripeUnit - (leaf + done - chunk->start) % kStripeUnit);
      const Stripe place = copies_of(*chunk, leaf + done).at(copy);
      const auto device = devices_.find(place.devid);
      if (device == devices_.end() || pread(device->second.get(), block.get() + done, length,
                                            static_cast<off_t>(place.offset)) != static_cast<ssize_t>(length))
        return false;
      done += length;
    }
    return true;
  };
  for (size_t copy = 0; copy < copies_of(*chunk, leaf).size(); ++copy) {
    if (!read_copy(copy)) continue;
    if (auto leads = leads_in_leaf({block.get(), leaf_size_}, leaf); leads.contains(start)) return leads;
  }
  // A device replace gives a chunk other places.
  if (!has_fresh_chunks_) cache_->metadata_chunks.clear();
  return {};
}

std::vector<ExtentHolder> Backrefs::parts_in(const Lead& lead, Bytes start, Bytes length) const {
  constexpr Bytes kLongestUnpacked = 128 * KiB;
  const Bytes last = lead.origin + std::max(length, kLongestUnpacked) - 1;
  const Bytes first = lead.origin <= last ? lead.origin : 0;
  std::vector<ExtentHolder> parts;
  const auto take = [&](const TreeKey& key, std::string_view bytes) {
    const auto part = file_extent_in(key.offset, bytes);
    if (part && part->address == start && part->offset - part->skipped == lead.origin)
      parts.push_back({lead.file, *part});
  };
  search_tree(btrfs_.fd(), lead.file.subvolume, {lead.file.inode, BTRFS_EXTENT_DATA_KEY, first},
              {lead.file.inode, BTRFS_EXTENT_DATA_KEY, last}, take,
              {static_cast<size_t>(getpagesize()) + KiB});  // inline data is never longer than a page
  return parts;
}

bool Backrefs::Relative::may_share_with(const std::map<uint64_t, uint64_t>& roots) const {
  return roots.contains(family) ||
         (is_orphan && std::ranges::any_of(roots, [&](const auto& root) { return root.second < id; }));
}

std::vector<ExtentHolder> Backrefs::writable_holders(Bytes start, std::optional<FileId> except) {
  const Refs refs = refs_of(start);
  Suspects suspects;
  for (const Lead& lead : refs.leads) add(suspects, lead);
  for (const Bytes leaf : refs.parents) {
    if (may_be_writable(leaf)) add_leaf(suspects, leaf, start);
  }
  const uint64_t excepted_family = except ? family_of(except->subvolume) : 0;
  std::vector<ExtentHolder> holders;
  for (const auto& [place, roots] : suspects) {
    const auto [inode, origin] = place;
    for (const Relative& relative : relatives(false)) {
      if (except && except->inode == inode && relative.family == excepted_family) continue;
      if (relative.may_share_with(roots))
        std::ranges::copy(parts_in({{relative.id, inode}, origin}, start, refs.length), std::back_inserter(holders));
    }
  }
  return holders;
}

std::vector<ExtentHolder> Backrefs::covering(const Suspects& suspects, const ExtentItem& item, Bytes address,
                                             std::vector<Relative> relatives, const std::set<uint64_t>& preferred) {
  std::stable_partition(relatives.begin(), relatives.end(),
                        [&](const Relative& relative) { return preferred.contains(relative.id); });
  const auto covers = [&](const ExtentHolder& holder) { return holder.part.has_address(address); };
  std::vector<ExtentHolder> holders;
  for (const auto& [place, roots] : suspects) {
    std::set<uint64_t> served;
    for (const Relative& relative : relatives) {
      if (served.contains(relative.family) || !relative.may_share_with(roots)) continue;
      const auto parts = parts_in({{relative.id, place.first}, place.second}, item.start, item.length);
      const auto part = std::ranges::find_if(parts, covers);
      if (part == parts.end()) continue;
      holders.push_back(*part);
      served.insert(relative.family);
    }
  }
  return holders;
}

std::vector<ExtentHolder> Backrefs::readers_of(Bytes address, const std::set<uint64_t>& preferred) {
  // Snapshots keep inode numbers, so a few of their leaves nearly always lead to the file.
  constexpr size_t kFewLeaves = 16;
  const auto item = item_covering(address);
  if (!item) return {};
  const Refs refs = refs_of(item->start);
  Suspects suspects;
  for (const Lead& lead : refs.leads) add(suspects, lead);
  for (size_t index = 0; index < std::min(refs.parents.size(), kFewLeaves); ++index)
    add_leaf(suspects, refs.parents[index], item->start);
  auto holders = covering(suspects, *item, address, relatives(false), preferred);
  if (holders.empty() && refs.parents.size() > kFewLeaves) {
    for (const Bytes leaf : refs.parents) {
      if (may_be_writable(leaf)) add_leaf(suspects, leaf, item->start);
    }
    holders = covering(suspects, *item, address, relatives(false), preferred);
  }
  return holders.empty() ? covering(suspects, *item, address, relatives(true), preferred) : holders;
}

}  // namespace tierd
