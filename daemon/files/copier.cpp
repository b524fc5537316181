#include "files/copier.hpp"

#include "levers/new_chunks.hpp"

namespace tierd {
namespace {

// The disks work on a whole batch at once, which is what makes small files quick.
constexpr size_t kPiecesInBatch = 128;
constexpr Bytes kBytesInBatch = 32 * MiB;
// Of a piece that was written to while it was copied, the slices of this length that were not are still moved.
constexpr Bytes kSlice = MiB;
constexpr int kMostWritesOfCopy = 16;

}  // namespace

Copier::Copier(const Surroundings& surroundings, bool promotes)
    : at_(surroundings),
      layout_(*at_.facts.layout),
      promotes_(promotes),
      members_(at_.facts.uuid(), {at_.facts.members.begin(), at_.facts.members.end()}),
      chunks_(layout_.chunks) {}

const Chunk& Copier::chunk_at(Bytes address) { return chunk_holding_new(at_.btrfs, chunks_, address); }

void Copier::add(Piece piece) {
  read_ahead(piece.opened->get(), {piece.offset(), piece.parts.back().end()});
  batched_ += piece.room.length;
  batch_.push_back(std::move(piece));
  if (batch_.size() >= kPiecesInBatch || batched_ >= kBytesInBatch) flush();
}

void Copier::drop_batch() {
  batch_.clear();
  batched_ = 0;
}

void Copier::finish() {
  flush();
  copies_.clear();
}

void Copier::flush() {
  std::vector<Piece> batch = std::exchange(batch_, {});
  batched_ = 0;
  if (batch.empty() || degradation_.any()) return;
  std::map<CopyKind, size_t> taken;
  for (Piece& piece : batch) {
    const CopyKind kind(piece.inode.checksummed, compression_for(piece));
    auto& copies = copies_[kind];
    if (taken[kind] == copies.size()) copies.emplace_back(at_.btrfs, at_.home, kind.first, kind.second);
    piece.copy = &copies[taken[kind]++];
    write_copy(piece);
  }
  std::erase_if(batch, [&](Piece& piece) {
    for (int writes = 1; piece.length > 0; ++writes) {
      if (has_landed(piece)) return false;
      if (!piece.moves || writes == kMostWritesOfCopy || !at_.destination.keep_out_of(*piece.copy)) break;
      write_copy(piece);
    }
    if (piece.length > 0 && piece.moves) piece.visit->excused |= at_.destination.missed(piece.room);
    return true;
  });
  // A write that one mirror failed counts as done, and the copy would be less redundant than the file.
  degradation_ = members_.sample();
  if (degradation_.any()) return;
  drop_newly_snapshotted(batch);
  for (const Piece& piece : batch) commit_to(piece);
}

// A copy can be steered to the SSDs only if it is not compressed.
std::string Copier::compression_for(const Piece& piece) const {
  if (promotes_ || !piece.moves || !piece.parts.front().written || !at_.inspector.would_be_compressed(piece.inode))
    return "";
  const std::string own = compression_property(piece.opened->get());
  const std::string& mounts = at_.facts.pool.filesystem.options.compression;
  return !own.empty() ? own : !mounts.empty() ? mounts : "zlib";
}

bool Copier::read(Piece& piece) {
  buffer_.resize(std::max<size_t>(buffer_.size(), piece.room.length));
  const ssize_t count =
      pread(piece.opened->get(), buffer_.data(), piece.room.length, static_cast<off_t>(piece.offset()));
  if (count < 0) {
    piece.visit->file->hindrance = Hindrance::failed;
    piece.visit->file->error = errno;
  }
  piece.length = static_cast<Bytes>(std::max<ssize_t>(count, 0));
  return count > 0;
}

void Copier::write_copy(Piece& piece) {
  if (!read(piece)) return;
  CopyFile& copy = *piece.copy;
  copy.clear();
  if (piece.moves) {
    at_.destination.steer(copy, piece.room, piece.length);
  } else {
    // Preallocation heeds no anchor, which the copy may have from its last piece.
    for (const FileExtent& extent : copy.preallocate(piece.length)) chunk_at(extent.address);
  }
  if (piece.parts.front().written) copy.write({buffer_.data(), piece.length});
  if (promotes_ && piece.moves) at_.promoted += piece.length;
}

bool Copier::has_landed(const Piece& piece) {
  const auto is_right = [&](const FileExtent& extent) {
    const Chunk& chunk = chunk_at(extent.address);
    if (!piece.moves) at_.renewed.insert(extent.address);
    return (!piece.moves || is_on_ssds(layout_, chunk) == promotes_) && chunk.profile == layout_.profile(Kind::data);
  };
  return std::ranges::all_of(piece.parts.front().written ? piece.copy->wait_until_written() : piece.copy->extents(),
                             is_right);
}

// Their extents were judged before the snapshot shared them.
void Copier::drop_newly_snapshotted(std::vector<Piece>& batch) {
  std::map<uint64_t, bool> snapshotted;
  std::erase_if(batch, [&](const Piece& piece) {
    const auto [entry, is_new] = snapshotted.try_emplace(piece.visit->file->id.subvolume);
    FileTree& tree = at_.inspector.tree();
    if (is_new) entry->second = tree.last_snapshot(entry->first) > tree.subvolume(entry->first).last_snapshot;
    const bool is_dropped = entry->second && piece.moves;
    piece.visit->excused |= is_dropped;
    met_new_snapshot_ |= is_dropped;
    return is_dropped;
  });
}

void Copier::commit_to(const Piece& piece) {
  PendingFile& own = *piece.visit->file;
  const Bytes moved = share_with(piece, own, piece.opened->get(), 0);
  if (moved == 0) return;
  if (piece.moves) piece.visit->moved[piece.size_class] += moved;

  std::set<std::pair<FileId, int64_t>> reflinks;  // and how much further on the data lies there
  for (const Part& part : piece.parts) {
    for (const Sharer& sharer : part.verdict->sharers)
      reflinks.emplace(sharer.file, sharer.origin - Sharer::of(own.id, part).origin);
    // What is left of a compressed extent is too little to be worth unpacking.
    const bool is_gone = part.length == part.whole_length && moved == piece.room.length;
    if (piece.moves && !part.compressed && !is_gone) replaced_.try_emplace(part.address, part);
  }
  reflinks.erase({own.id, 0});
  for (const auto& [id, shift] : reflinks) {
    PendingFile file{id};
    InspectedFile subject{file, at_.inspector.tree().inode(id).value_or(Inode{})};
    if (at_.inspector.open(subject) >= 0) share_with(piece, file, subject.opened->get(), shift);
  }
}

// Returns how much of the file now shares the copy.
Bytes Copier::share_with(const Piece& piece, PendingFile& file, int opened, int64_t shift) {
  // The kernel compares contents alone, and would fill a hole that has been punched into zeros since.
  std::vector<FileRange> unchanged;
  const auto take = [&](const FileExtent& now) {
    add_unchanged(unchanged, piece.parts, now, shift);
    return true;
  };
  const FileRange whole{shifted(piece.offset(), shift), shifted(piece.parts.back().end(), shift)};
  at_.inspector.tree().visit_extents(file.id, whole, take);

  Bytes shared = 0;
  const auto share = [&](FileRange range) {
    const FileRange read{range.from, std::min(range.to, shifted(piece.offset() + piece.length, shift))};
    if (read.to <= read.from) return true;
    read_ahead(opened, read);
    const int error =
        deduplicate(piece.copy->fd(), CopyFile::kStart + shifted(read.from, -shift) - piece.offset(), opened, read);
    if (error == EIO || error == ENOSPC || error == EROFS) fail_with_errno("cannot make a file share its copy", error);
    // The first two mean that the file has changed, or has become shorter.
    if (error != EBADE && error != EINVAL && error != 0) {
      file.hindrance = error == ETXTBSY ? Hindrance::swap : Hindrance::failed;
      file.error = error;
    }
    if (error == 0) shared += range.to - range.from;
    return error == 0;
  };
  for (const FileRange& range : unchanged) {
    if (share(range) || range.to - range.from <= kSlice) continue;
    for (Bytes at = range.from; at < range.to; at += kSlice) share({at, std::min(at + kSlice, range.to)});
  }
  return shared;
}

}  // namespace tierd
