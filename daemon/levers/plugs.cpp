#include "levers/plugs.hpp"

#include <btrfsutil.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <set>
#include <span>

#include "btrfs/handles.hpp"
#include "btrfs/sysfs.hpp"
#include "btrfs/trees.hpp"
#include "levers/space_hold.hpp"
#include "policies/core/tunables.hpp"

namespace tierd {
namespace {

constexpr const char* kHomeMark = "trusted.tierd.home";  // which only root can set
constexpr size_t kAnchorAndSpare = 2;
constexpr std::array kPlugFilePrefixes{std::pair(Claim::fast, "fast-"), std::pair(Claim::hot, "hot-"),
                                       std::pair(Claim::none, "slow-")};

struct PlugFileKind {
  const char* suffix;
  bool checksummed;
  bool is_stock;
};
constexpr std::array<PlugFileKind, 3> kPlugFileKinds{
    {{"", true, true}, {"-nodatasum", false, false}, {"-nodatasum-stock", false, true}}};

// A user's folder of the same name is not taken for it. One that a crash left unmarked is, if it is root's and empty.
Fd find_home(const Btrfs& btrfs, const Fd& top) {
  Fd home(openat(top.get(), kHomeName, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  if (!home || fstat(home.get(), &status) != 0 || status.st_uid != 0 || status.st_ino != kRootFolderInode ||
      filesystem_uuid(home.get()) != btrfs.uuid())
    return {};
  const bool is_ours = fgetxattr(home.get(), kHomeMark, nullptr, 0) >= 0 || status.st_size == 0;
  return is_ours ? std::move(home) : Fd();
}

// Those that it has inherited go, and with them the compression property.
void set_attributes(int file, int flags) {
  if (ioctl(file, FS_IOC_SETFLAGS, &flags) != 0) fail_with_errno("cannot set the attributes of tierd's own file");
}

template <class Pieces>
auto pieces_in(Pieces& pieces, const Chunk& chunk) {
  return std::span(std::ranges::lower_bound(pieces, chunk.start, {}, &FileExtent::address),
                   std::ranges::lower_bound(pieces, chunk.start + chunk.length, {}, &FileExtent::address));
}

}  // namespace

Fd open_home(const Btrfs& btrfs, bool make) {
  const Fd top = open_top_level(btrfs);
  Fd home = find_home(btrfs, top);
  if (!home && make) {
    if (btrfs_util_create_subvolume_fd(top.get(), kHomeName, 0, nullptr, nullptr) != BTRFS_UTIL_OK)
      fail_with_errno(std::string("cannot create the subvolume ") + kHomeName + " at the top level of the filesystem");
    home = find_home(btrfs, top);
  }
  if (make && fgetxattr(home.get(), kHomeMark, nullptr, 0) < 0 &&
      (fchmod(home.get(), 0700) != 0 || fsetxattr(home.get(), kHomeMark, "", 0, 0) != 0))
    fail_with_errno(std::string("cannot set up the subvolume ") + kHomeName);
  return home;
}

Plugs::Plugs(const Btrfs& btrfs, Access access)
    : btrfs_(btrfs),
      size_classes_(Sysfs(btrfs.uuid()).has_size_classes()),
      home_(open_home(btrfs, access == Access::make)) {
  if (!home_) return;

  using Class = std::optional<SizeClass>;
  for (const auto& [claim, prefix] : kPlugFilePrefixes) {
    for (const Class size_class : {Class(SizeClass::small), Class(SizeClass::medium), Class()}) {
      for (const auto& [suffix, checksummed, is_stock] : kPlugFileKinds) {
        const std::string file_name = std::string(prefix) + (size_class ? name(*size_class) : "mixed") + suffix;
        const int mode = access == Access::read ? O_RDONLY : O_RDWR;
        Fd file(openat(home(), file_name.c_str(), mode | O_NOFOLLOW | O_CLOEXEC));
        if (!file && errno != ENOENT) fail_with_errno("cannot open " + file_name + " in " + kHomeName);
        read_pieces(
            files_.emplace_back(PlugFile{file_name, claim, size_class, checksummed, is_stock, std::move(file)}));
      }
    }
  }
}

bool Plugs::name_is_taken() const {
  return !home_ && faccessat(open_top_level(btrfs_).get(), kHomeName, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

Fd Plugs::new_stock_file() const { return nameless_file_in(home(), !btrfs_.options().no_checksums); }

bool Plugs::home_is_empty() const {
  struct stat status {};
  const auto is_hollow = [](const PlugFile& file) { return file.file && file.pieces.empty(); };
  return home_ && ((fstat(home(), &status) == 0 && status.st_size == 0) || std::ranges::any_of(files_, is_hollow));
}

void Plugs::read_pieces(PlugFile& file) const {
  struct stat status {};
  if (!file.file || fstat(file.file.get(), &status) != 0) return;
  FileTree(btrfs_).visit_extents(file_id_of(home(), status.st_ino), {}, [&](const FileExtent& piece) {
    file.pieces.push_back(piece);
    return true;
  });
  std::ranges::sort(file.pieces, {}, &FileExtent::address);
}

std::vector<FileChunk> Plugs::file_chunks(Layout& layout) const {
  std::map<Bytes, FileChunk> found;
  std::set<Bytes> unusable;
  for (const PlugFile& file : files_) {
    size_t place_in_chunk = 0;
    const Chunk* chunk = nullptr;
    for (const FileExtent& piece : file.pieces) {
      const Chunk* last = std::exchange(chunk, chunk_holding(layout.chunks, piece.address));
      if (chunk == nullptr) continue;
      place_in_chunk = chunk == last ? place_in_chunk + 1 : 0;
      const SizeClass size_class = size_classes_ ? file.size_class.value_or(SizeClass::medium) : SizeClass::medium;
      FileChunk& entry = found.try_emplace(chunk->start, FileChunk{chunk->start, file.claim, size_class}).first->second;
      entry.plugs += piece.length;
      if (file.is_stock && place_in_chunk >= kAnchorAndSpare) entry.releasable += piece.length;
      // Nothing tells which class the kernel has given such a chunk by now.
      if (size_classes_ && !file.size_class) unusable.insert(chunk->start);
    }
  }
  std::vector<FileChunk> entries;
  for (auto& [start, entry] : found) {
    Chunk& chunk = *std::ranges::lower_bound(layout.chunks, start, {}, &Chunk::start);
    look_up_usage(btrfs_, {&chunk});
    entry.held = minus_or_zero(chunk.used, entry.plugs);
    // Some of the gaps are too short for a copy.
    const Bytes gaps = minus_or_zero(chunk.length - chunk.used, 2 * longest_extent(entry.size_class) + MiB);
    entry.room = entry.releasable + gaps;
    const bool is_anchored = anchor(chunk, !btrfs_.options().no_checksums) && anchor(chunk, false);
    if (unusable.contains(start) || !is_anchored || entry.room < tunables::kLeastUsefulRoom) entry.room = 0;
    entries.push_back(entry);
  }
  return entries;
}

void Plugs::adopt(Claim claim, SizeClass size_class, bool is_stock, int file, FileRange piece) {
  const bool checksummed = is_stock && !btrfs_.options().no_checksums;
  PlugFile& plugs = *std::ranges::find_if(files_, [&](const PlugFile& candidate) {
    return candidate.claim == claim && candidate.checksummed == checksummed && candidate.is_stock == is_stock &&
           candidate.size_class == (size_classes_ ? std::optional(size_class) : std::nullopt);
  });
  const bool is_new = !plugs.file;
  if (is_new) plugs.file = nameless_file_in(home(), checksummed);
  const auto end = static_cast<Bytes>(lseek(plugs.file.get(), 0, SEEK_END));
  share_range(file, piece, plugs.file.get(), end);
  if (is_new && linkat(plugs.file.get(), "", home(), plugs.name.c_str(), AT_EMPTY_PATH) != 0)
    fail_with_errno("cannot create " + plugs.name + " in " + kHomeName);
}

std::optional<Anchor> Plugs::anchor(const Chunk& chunk, bool checksummed) const {
  for (const PlugFile& file : files_) {
    const auto pieces = pieces_in(file.pieces, chunk);
    if (file.checksummed == checksummed && !pieces.empty())
      return Anchor{file.file.get(), pieces.front().offset, pieces.front().address};
  }
  return std::nullopt;
}

// From the end of the chunk, so that the freed room is in one run.
Bytes Plugs::free_pieces(const Chunk& chunk, Bytes amount, size_t kept) {
  Bytes freed = 0;
  for (PlugFile& file : files_) {
    if (kept > 0 && !file.is_stock) continue;
    const auto pieces = pieces_in(file.pieces, chunk);
    size_t left = pieces.size();
    while (left > kept && freed < amount) {
      FileRange run{pieces[left - 1].end(), pieces[left - 1].end()};
      for (; left > kept && freed < amount && pieces[left - 1].end() == run.from; --left) {
        run.from = pieces[left - 1].offset;
        freed += pieces[left - 1].length;
      }
      punch(file.file.get(), run.from, run.to);
    }
    const auto first = file.pieces.begin() + (pieces.data() - file.pieces.data());
    file.pieces.erase(first + static_cast<ptrdiff_t>(left), first + std::ssize(pieces));
  }
  return freed;
}

Bytes Plugs::release(const Chunk& chunk, Bytes amount) { return free_pieces(chunk, amount, kAnchorAndSpare); }

bool Plugs::release_spare(const Chunk& chunk) { return free_pieces(chunk, 1, 1) > 0; }

Bytes Plugs::abandon(const Chunk& chunk) { return free_pieces(chunk, ~Bytes{0}, 0); }

void Plugs::remove_home_if_empty() {
  if (!home_) return;
  bool is_empty = true;
  for (PlugFile& file : files_) {
    is_empty &= file.pieces.empty();
    if (!file.file || !file.pieces.empty()) continue;
    file.file.close();
    if (unlinkat(home(), file.name.c_str(), 0) != 0)
      fail_with_errno("cannot remove " + file.name + " from " + kHomeName);
  }
  if (!is_empty) return;
  home_.close();
  // This fails if anyone has put anything there.
  if (unlinkat(open_top_level(btrfs_).get(), kHomeName, AT_REMOVEDIR) != 0 && errno != ENOTEMPTY)
    fail_with_errno(std::string("cannot remove the subvolume ") + kHomeName);
}

bool is_home(FileTree& tree, uint64_t subvolume) {
  const auto& link = tree.subvolume(subvolume).link;
  return link && link->folder == FileId{kTopLevelSubvolume, kRootFolderInode} && link->name == kHomeName;
}

Fd nameless_file_in(int home, bool checksummed) {
  Fd file(openat(home, ".", O_TMPFILE | O_RDWR | O_NOATIME | O_CLOEXEC, 0600));
  if (!file) fail_with_errno("cannot create a nameless file");
  // check_fsflags() refuses no-COW for a file that has, or has just had, a compression attribute.
  set_attributes(file.get(), 0);
  if (!checksummed) set_attributes(file.get(), FS_NOCOW_FL);
  return file;
}

}  // namespace tierd
