// Steers the copies of one step to the SSDs, or to the HDDs.
#pragma once

#include <set>

#include "files/copy_file.hpp"
#include "levers/space_hold.hpp"
#include "policies/files/plugging.hpp"
#include "policies/steps/step.hpp"

namespace tierd {

// The kernel does not put copies where they should go. Nothing was harmed.
class Misdirected : public Error {
 public:
  explicit Misdirected(const std::string& why, std::optional<SizeClass> lacking = std::nullopt)
      : Error(why), hdds_lack_chunk(lacking) {}

  std::optional<SizeClass> hdds_lack_chunk;
};

class Destination {
 public:
  virtual ~Destination() = default;

  struct Room {
    Bytes length = 0;  // perhaps less than was asked for, or nothing
    size_t place = 0;
  };
  virtual bool has_room(SizeClass size_class) const = 0;
  virtual Room take_room(SizeClass size_class, Bytes length) = 0;
  // Readies an empty copy for a piece of this length.
  virtual void steer(CopyFile& copy, const Room& room, Bytes length) = 0;
  // Holds the room that has drawn a copy to the wrong place. True if the piece may then land better.
  virtual bool keep_out_of(const CopyFile& /*copy*/) { return false; }
  // A copy landed elsewhere. True if that has changed what comes next, so that it is not held against the file.
  virtual bool missed(const Room& room) = 0;
};

class SsdDestination final : public Destination {
 public:
  // Releases the plugs whose room the step needs.
  SsdDestination(const Btrfs& btrfs, Plugs& plugs, const Layout& layout, const RewriteFiles& step,
                 ChunkExperience& experience);

  bool has_room(SizeClass size_class) const override;
  Room take_room(SizeClass size_class, Bytes length) override;
  void steer(CopyFile& copy, const Room& room, Bytes length) override;
  bool missed(const Room& room) override;
  // Whether a copy missed room that had only just been released for it.
  bool was_ignored() const { return ignored_; }

 private:
  struct Place {
    const Chunk* chunk;
    FileChunk entry;
    Bytes room;
    bool has_fresh_room;
  };
  Plugs& plugs_;
  ChunkExperience& experience_;
  std::vector<Place> places_;
  bool ignored_ = false;
};

// The kernel puts preallocated space into the oldest chunk with room. What lands on the SSDs is held until the step
// ends.
class HddDestination final : public Destination {
 public:
  // Releases the plugs of the chunks that were made for it.
  HddDestination(const Btrfs& btrfs, Plugs& plugs, const Layout& layout, const RewriteFiles& step, Bytes min_free,
                 const std::function<bool()>& stopping);

  bool has_room(SizeClass /*size_class*/) const override { return true; }
  Room take_room(SizeClass /*size_class*/, Bytes length) override { return {length}; }
  bool keep_out_of(const CopyFile& copy) override;
  void steer(CopyFile& copy, const Room& room, Bytes length) override;
  bool missed(const Room& /*room*/) override { return false; }

 private:
  bool lies_on_ssds(const FileExtent& extent);
  bool lies_on_ssds(const Chunk& chunk, Bytes length) const;
  // Until a piece of this length lands elsewhere.
  void fill_ssds(Bytes length);

  const Btrfs& btrfs_;
  const Layout& layout_;
  const bool may_span_ssds_;
  std::vector<Chunk> chunks_;
  SpaceHold hold_;
  std::set<Bytes> filled_with_;  // lengths
};

}  // namespace tierd
