// Plugs stay only while a daemon watches free space. This gives their room back, and takes it again.
#pragma once

#include "levers/plugs.hpp"
#include "pool/survey.hpp"

namespace tierd {

// Each returns how much it freed. The anchors stay, but for the second in chunks that hold no file's data, which takes
// the `acting` lock.
Bytes release_plugs(const Filesystem& filesystem);
Bytes release_plugs_and_empty_chunks(const Filesystem& filesystem);

// After Plugs::release_spare() and a commit.
void renew_spare(const Btrfs& btrfs, Plugs& plugs, const Chunk& chunk, const FileChunk& entry);

class PlugKeeper {
 public:
  // The chunks whose room should be plugged again. One that was tried waits until it has more.
  std::vector<FileChunk> open_chunks(const Survey& survey);
  // The caller holds the `acting` lock.
  void plug(const Survey& survey, const std::function<bool()>& stopping);

 private:
  std::map<Bytes, Bytes> left_open_;  // by start
};

}  // namespace tierd
