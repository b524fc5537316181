#include "btrfs/file_tree.hpp"

#include <btrfsutil.h>
#include <endian.h>
#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>
#include <unistd.h>

#include "btrfs/extents.hpp"
#include "btrfs/tree_search.hpp"

namespace tierd {
namespace {

// The on-disk flags of an inode, which the headers of Linux 6.1 lack.
constexpr uint64_t kNoChecksums = 1U << 0U;
constexpr uint64_t kNoCow = 1U << 1U;
constexpr uint64_t kNoCompress = 1U << 3U;
constexpr uint64_t kPreallocated = 1U << 4U;
constexpr uint64_t kImmutableOrAppendOnly = 3U << 6U;
constexpr uint64_t kCompress = 1U << 11U;
constexpr uint64_t kVerity = uint64_t{1} << 32U;

constexpr SearchLimits kOneSmallItem{KiB, 1};

// Each is a header followed by a name.
template <class Header, class Visitor>
void visit_names(std::string_view bytes, Visitor visit) {
  while (!bytes.empty()) {
    const auto header = item_at<Header>(bytes);
    const std::string_view name = bytes.substr(sizeof header, le16toh(header.name_len));
    visit(header, std::string(name));
    bytes.remove_prefix(sizeof header + name.size());
  }
}

}  // namespace

std::optional<Inode> FileTree::inode(FileId file) const {
  std::optional<Inode> found;
  const TreeKey key{file.inode, BTRFS_INODE_ITEM_KEY};
  const auto take = [&](const TreeKey&, std::string_view bytes) {
    const auto item = item_at<btrfs_inode_item>(bytes);
    const uint64_t flags = le64toh(item.flags);
    found = {le64toh(item.generation),    le32toh(item.mode),           le64toh(item.size),
             (flags & kNoChecksums) == 0, (flags & kNoCow) != 0,        (flags & kImmutableOrAppendOnly) != 0,
             (flags & kVerity) != 0,      (flags & kPreallocated) != 0, (flags & kCompress) != 0,
             (flags & kNoCompress) != 0};
  };
  search_tree(btrfs_.fd(), file.subvolume, key, key, take, kOneSmallItem);
  return found;
}

void FileTree::visit_extents(FileId file, FileRange range, const std::function<bool(const FileExtent&)>& visit) const {
  const SearchLimits batch{static_cast<size_t>(getpagesize()) + KiB, 64};  // inline data is never longer than a page
  constexpr Bytes kLongestWrittenExtent = 256 * MiB;
  // A search cannot go backwards. Most ranges begin where an extent does, and for the others it starts early enough.
  const auto at = [&](Bytes offset) { return TreeKey{file.inode, BTRFS_EXTENT_DATA_KEY, offset}; };
  const auto ignore = [](const TreeKey&, std::string_view) {};
  Bytes next = range.from;
  if (next > 0 && search_tree(btrfs_.fd(), file.subvolume, at(next), at(next), ignore, kOneSmallItem) == 0)
    next = minus_or_zero(next, kLongestWrittenExtent);

  bool goes_on = true;
  const auto take = [&](const TreeKey& key, std::string_view bytes) {
    next = key.offset + 1;
    const auto extent = file_extent_in(key.offset, bytes);
    if (goes_on && extent && extent->end() > range.from) goes_on = visit(extent->within(range));
  };
  while (goes_on && next < range.to) {
    if (search_tree(btrfs_.fd(), file.subvolume, at(next), at(range.to - 1), take, batch) < batch.most_items) break;
  }
}

// A snapshot keeps the entries of the subvolumes that were nested in its source, but they lead nowhere.
std::optional<FolderEntry> FileTree::entry_in(FileId folder, std::string_view item) {
  const auto entry = item_at<btrfs_dir_item>(item);
  const uint64_t target = le64toh(entry.location.objectid);
  if (entry.location.type != BTRFS_ROOT_ITEM_KEY) {
    if (entry.type != BTRFS_FT_DIR && entry.type != BTRFS_FT_REG_FILE) return std::nullopt;
    return FolderEntry{{folder.subvolume, target}, entry.type == BTRFS_FT_DIR, le64toh(entry.transid)};
  }
  const auto nested = subvolumes().find(target);
  if (nested == subvolumes().end()) return std::nullopt;
  const auto& link = nested->second.link;
  if (!link || link->folder != folder) return std::nullopt;
  return FolderEntry{{target, kRootFolderInode}, true, le64toh(entry.transid)};
}

std::optional<uint64_t> FileTree::visit_entries(FileId folder, uint64_t from,
                                                const std::function<bool(const FolderEntry&)>& visit) {
  constexpr SearchLimits kBatch{4 * KiB, 32};
  bool goes_on = true;
  const auto take = [&](const TreeKey& key, std::string_view item) {
    if (!goes_on) return;
    from = key.offset + 1;
    if (const auto entry = entry_in(folder, item)) goes_on = visit(*entry);
  };
  const size_t found = search_tree(btrfs_.fd(), folder.subvolume, {folder.inode, BTRFS_DIR_INDEX_KEY, from},
                                   {folder.inode, BTRFS_DIR_INDEX_KEY, kLastOffset}, take, kBatch);
  return goes_on && found < kBatch.most_items ? std::nullopt : std::optional(from);
}

std::vector<Link> FileTree::links(FileId file) {
  std::vector<Link> found;
  if (file.inode == kRootFolderInode) {
    const auto subvolume = subvolumes().find(file.subvolume);
    if (const auto link = subvolume != subvolumes().end() ? subvolume->second.link : std::nullopt)
      found.push_back(*link);
    return found;
  }
  const auto take = [&](const TreeKey& key, std::string_view item) {
    if (key.type == BTRFS_INODE_REF_KEY) {
      return visit_names<btrfs_inode_ref>(item, [&](const auto&, std::string name) {
        found.push_back({{file.subvolume, key.offset}, std::move(name)});
      });
    }
    visit_names<btrfs_inode_extref>(item, [&](const auto& header, std::string name) {
      found.push_back({{file.subvolume, le64toh(header.parent_objectid)}, std::move(name)});
    });
  };
  search_tree(btrfs_.fd(), file.subvolume, {file.inode, BTRFS_INODE_REF_KEY},
              {file.inode, BTRFS_INODE_EXTREF_KEY, kLastOffset}, take);
  return found;
}

const std::map<uint64_t, Subvolume>& FileTree::subvolumes() {
  if (!subvolumes_.empty()) return subvolumes_;
  struct Origin {
    uint64_t id;
    std::string source_uuid;
    uint64_t generation;
  };
  std::vector<Origin> origins;
  std::map<std::string, uint64_t> by_uuid;
  const auto take = [&](const TreeKey& key, std::string_view bytes) {
    if (key.object != kTopLevelSubvolume && key.object < BTRFS_FIRST_FREE_OBJECTID) return;
    if (key.type == BTRFS_ROOT_BACKREF_KEY && subvolumes_.contains(key.object)) {
      visit_names<btrfs_root_ref>(bytes, [&](const auto& header, std::string name) {
        subvolumes_[key.object].link = {{key.offset, le64toh(header.dirid)}, std::move(name)};
      });
    }
    if (key.type != BTRFS_ROOT_ITEM_KEY) return;
    btrfs_root_item item{};  // those of old filesystems are shorter
    bytes.copy(reinterpret_cast<char*>(&item), sizeof item);
    if (item.refs == 0) return;
    subvolumes_[key.object].read_only = (le64toh(item.flags) & BTRFS_ROOT_SUBVOL_RDONLY) != 0;
    subvolumes_[key.object].last_snapshot = le64toh(item.last_snapshot);
    subvolumes_[key.object].family = key.object;
    by_uuid[{std::begin(item.uuid), std::end(item.uuid)}] = key.object;
    // Only the key of a snapshot has the generation in which it was taken.
    if (key.offset > 0)
      origins.push_back({key.object, {std::begin(item.parent_uuid), std::end(item.parent_uuid)}, key.offset});
  };
  search_tree(btrfs_.fd(), BTRFS_ROOT_TREE_OBJECTID, {kTopLevelSubvolume}, {BTRFS_LAST_FREE_OBJECTID}, take);

  // A source is older than its snapshots. The oldest snapshot stands in for one that has been deleted.
  for (const auto& [id, source_uuid, generation] : origins) {
    Subvolume& source = subvolumes_[by_uuid.try_emplace(source_uuid, id).first->second];
    Subvolume& snapshot = subvolumes_[id];
    snapshot.family = source.family;
    for (Subvolume* sharer : {&source, &snapshot})
      sharer->newest_snapshot = std::max(sharer->newest_snapshot, generation);
    if (snapshot.read_only) source.newest_read_only_snapshot = std::max(source.newest_read_only_snapshot, generation);
  }
  return subvolumes_;
}

const Subvolume& FileTree::subvolume(uint64_t id) {
  static const Subvolume blank;
  const auto found = subvolumes().find(id);
  return found == subvolumes_.end() ? blank : found->second;
}

uint64_t FileTree::last_snapshot(uint64_t subvolume) const {
  uint64_t generation = 0;
  const auto take = [&](const TreeKey&, std::string_view item) {
    generation = le64toh(item_at<uint64_t>(item, offsetof(btrfs_root_item, last_snapshot)));
  };
  search_tree(btrfs_.fd(), BTRFS_ROOT_TREE_OBJECTID, {subvolume, BTRFS_ROOT_ITEM_KEY},
              {subvolume, BTRFS_ROOT_ITEM_KEY, kLastOffset}, take, kOneSmallItem);
  return generation;
}

void FileTree::visit_changes(uint64_t subvolume, uint64_t generation, const ChangeVisitor& visit) {
  const auto take = [&](const TreeKey& key, std::string_view item) {
    if (const auto extent = key.type == BTRFS_EXTENT_DATA_KEY ? file_extent_in(key.offset, item) : std::nullopt)
      visit.extent(key.object, *extent);
    if (visit.name && (key.type == BTRFS_INODE_REF_KEY || key.type == BTRFS_INODE_EXTREF_KEY)) visit.name(key.object);
    const FileId folder{subvolume, key.object};
    const auto entry = key.type == BTRFS_DIR_INDEX_KEY ? entry_in(folder, item) : std::nullopt;
    if (entry && entry->generation >= generation) visit.entry(folder, *entry);
  };
  search_tree(btrfs_.fd(), subvolume, {BTRFS_FIRST_FREE_OBJECTID}, {BTRFS_LAST_FREE_OBJECTID}, take,
              {.oldest_generation = generation});
}

FileId file_id_of(int folder, uint64_t inode) {
  FileId file{.inode = inode};
  if (btrfs_util_subvolume_id_fd(folder, &file.subvolume) != BTRFS_UTIL_OK)
    fail_with_errno("cannot find the subvolume");
  return file;
}

}  // namespace tierd
