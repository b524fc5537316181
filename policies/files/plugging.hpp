// When the room in tierd's chunks is kept from other writers, and when they get it back.
#pragma once

#include <map>
#include <set>

#include "policies/claims/claims.hpp"

namespace tierd {

// What has been learnt of the file chunks since the mount.
class ChunkExperience {
 public:
  // Takes the gaps that no copy fitted from the chunks' room.
  void correct(std::vector<FileChunk>& chunks);
  void note_miss(Bytes chunk) { useless_gaps_[chunk] = ~Bytes{0}; }
  bool wake(Bytes chunk) { return woken_.insert(chunk).second; }  // true the first time

 private:
  std::map<Bytes, Bytes> useless_gaps_;
  std::set<Bytes> woken_;
};

// Then the plugs and any resting reserve go, whatever else is going on.
bool is_short_of_space(Bytes free, Bytes floor);

// With a margin, so that it need not be given back soon.
bool may_plug(Bytes amount, Bytes free_above_floor);

// `left_open` has what each earlier try could not plug, by chunk, and is kept up to date.
std::vector<FileChunk> chunks_to_plug(const Layout& layout, const Claims& claims, Bytes free_above_floor,
                                      std::map<Bytes, Bytes>& left_open);

}  // namespace tierd
