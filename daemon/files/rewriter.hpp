// One step of moving files: it copies pieces of them, checks where the copies landed, and has the kernel share those
// with the files. A file is only ever read, and is whole at every moment, so there is nothing to undo.
#pragma once

#include <deque>
#include <list>

#include "files/destination.hpp"
#include "files/inspector.hpp"
#include "policies/pacing/outcome.hpp"
#include "pool/member_watch.hpp"
#include "pool/survey.hpp"

namespace tierd {

// Where the parts of old extents have gone, so that files which shared them share their copies too.
class MovedExtents {
 public:
  struct NewPlace {
    FileId file;
    FileRange range;
  };
  void add(FileId file, const FileExtent& part);
  // Of the start of the extent, for as far as it is known.
  std::optional<NewPlace> find(const FileExtent& extent) const;
  void clear() { places_.clear(); }

 private:
  std::map<std::pair<Bytes, Bytes>, NewPlace> places_;  // by the old address, and the offset in that extent
};

class Rewriter {
 public:
  struct Surroundings {
    const Btrfs& btrfs;
    const Survey& survey;
    int home;
    Inspector& inspector;
    Destination& destination;
    MovedExtents& moved;
    Bytes& promoted;  // grows with each copy that is written, whether or not it is used
    const std::function<bool()>& stopping;
  };
  Rewriter(const Surroundings& surroundings, bool promotes);

  // Works from the front, and leaves in each file that it touched what its extents now say.
  StepOutcome run(std::vector<PendingFile>& files);

 private:
  struct Visit {
    PendingFile* file;
    Inode inode;
    std::shared_ptr<Fd> opened;
    BytesByClass moved;
    bool may_share = true;
    bool resumed = false;
    bool attempted = false;
    bool excused = false;
    bool unfinished = false;
  };
  struct Piece {
    Visit* visit;
    std::shared_ptr<Fd> opened;
    std::vector<FileExtent> parts;
    SizeClass size_class;
    Destination::Room room;
    CopyFile* copy = nullptr;
    Bytes length = 0;  // as it was read

    Bytes offset() const { return parts.front().offset; }
  };
  using Extents = std::deque<FileExtent>;

  bool is_over();
  void work_on(Visit& visit);
  bool share_earlier_copy(Visit& visit, FileExtent& extent);
  void queue_piece(Visit& visit, Extents& extents);
  void flush();
  void write_copy(Piece& piece, std::map<std::pair<bool, bool>, size_t>& taken);
  bool has_landed(const Piece& piece);
  void commit_to(const Piece& piece);
  bool deduplicate_range(Visit& visit, int source, Bytes source_offset, int target, FileRange range);
  void judge(Visit& visit);

  Surroundings at_;
  const Layout& layout_;
  const bool promotes_;
  MemberWatch members_;
  std::vector<Chunk> chunks_;
  std::list<Visit> visits_;
  std::vector<Piece> batch_;
  Bytes batched_ = 0;
  Bytes queued_ = 0;
  std::map<std::pair<bool, bool>, std::deque<CopyFile>> copies_;  // by whether they have checksums and may compress
  std::string buffer_;
  StepOutcome outcome_;
  bool progressed_ = false;
};

}  // namespace tierd
