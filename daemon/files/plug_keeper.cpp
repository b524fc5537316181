#include "files/plug_keeper.hpp"

#include "btrfs/trees.hpp"
#include "files/copy_file.hpp"
#include "host/other_jobs.hpp"
#include "levers/gaps.hpp"
#include "levers/space_hold.hpp"
#include "policies/files/plugging.hpp"

namespace tierd {
namespace {

constexpr Bytes kLargestBlock = 64 * KiB;

Bytes release(const Filesystem& filesystem, bool also_empty_chunks) {
  if (!filesystem.writable()) return 0;
  const Btrfs btrfs(filesystem);
  Plugs plugs(btrfs, Plugs::Access::change);
  if (plugs.home() < 0) return 0;
  Layout layout{.chunks = read_chunk_map(btrfs).chunks};
  Bytes freed = RoomFiles(btrfs).remove(RoomFiles::Part::gaps);
  for (const FileChunk& entry : plugs.file_chunks(layout)) {
    const Chunk& chunk = *layout.chunk_at(entry.start);
    const bool is_given_up = also_empty_chunks && (entry.held == 0 || entry.claim == Claim::none);
    freed += is_given_up ? plugs.abandon(chunk) : plugs.release(chunk, ~Bytes{0});
  }
  if (freed == 0) return 0;
  if (also_empty_chunks) plugs.remove_home_if_empty();
  btrfs.commit();  // freed extents are usable only after a commit
  return freed;
}

Bytes plug_chunk(const Btrfs& btrfs, Plugs& plugs, const Chunk& chunk, const FileChunk& entry,
                 const HoldLimits& limits) {
  const auto anchor = plugs.anchor(chunk, !btrfs.options().no_checksums);
  if (!anchor) return 0;
  SpaceHold hold(btrfs, plugs.new_stock_file(), limits);
  hold.follow(anchor->file, {anchor->offset, anchor->offset + kLargestBlock});
  FileRange run{hold.end(), hold.end()};
  hold.take_until(longest_extent(entry.size_class), [&](const HeldPiece& piece) {
    if (piece.chunk.start == chunk.start) run.to = piece.range.to;
    return piece.chunk.start != chunk.start;
  });
  if (run.to > run.from) plugs.adopt(entry.claim, entry.size_class, true, hold.fd(), run);
  return run.to - run.from;
}

}  // namespace

Bytes release_plugs(const Filesystem& filesystem) { return release(filesystem, false); }

Bytes release_plugs_and_empty_chunks(const Filesystem& filesystem) { return release(filesystem, true); }

// Plain preallocation takes no notice of anchors, so this one is written.
void renew_spare(const Btrfs& btrfs, Plugs& plugs, const Chunk& chunk, const FileChunk& entry) {
  const Bytes length = kLargestBlock + (entry.size_class == SizeClass::medium ? tunables::kSmallExtent : 0);
  CopyFile spare(btrfs, plugs.home(), !btrfs.options().no_checksums);
  spare.follow(plugs.anchor(chunk, spare.is_checksummed()).value());
  spare.write(std::string(length, '\0'));
  if (spare.wait_until_written().front().address - chunk.start < chunk.length)
    plugs.adopt(entry.claim, entry.size_class, true, spare.fd(), {CopyFile::kStart, CopyFile::kStart + length});
}

std::vector<FileChunk> PlugKeeper::open_chunks(const Survey& survey) {
  if (!survey.layout || survey.files.obstacle) return {};
  return chunks_to_plug(*survey.layout, survey.claims, minus_or_zero(survey.free_space.value_or(0), survey.floor.free),
                        left_open_);
}

void PlugKeeper::plug(const Survey& survey, const std::function<bool()>& stopping) {
  const auto entries = open_chunks(survey);
  for (const FileChunk& entry : entries) left_open_[entry.start] = entry.open_room();
  if (!survey.pool.config.data->allow_deduplicators && !running_deduplicator(survey.uuid()).empty()) return;
  const Btrfs btrfs(survey.pool.filesystem);
  for (const FileChunk& entry : entries) {
    const Chunk& chunk = *survey.layout->chunk_at(entry.start);
    Plugs plugs(btrfs, Plugs::Access::change);
    const HoldLimits limits = limits_for(btrfs, survey.floor.free, entry.open_room(), stopping);
    Bytes plugged = plug_chunk(btrfs, plugs, chunk, entry, limits);
    if (plugged == 0 && plugs.release_spare(chunk)) {
      btrfs.commit();
      plugged = plug_chunk(btrfs, plugs, chunk, entry, limits);
    }
    left_open_[entry.start] -= plugged;
  }
  btrfs.commit();
}

}  // namespace tierd
