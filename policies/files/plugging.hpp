// When the room in tierd's chunks is kept from other writers, and when they get it back.
#pragma once

#include <map>

#include "policies/planner/claims.hpp"

namespace tierd {

// Then the plugs and any resting reserve go, whatever else is going on.
bool is_short_of_space(Bytes free, Bytes floor);

// `left_open` has what each earlier try could not plug, by chunk, and is kept up to date.
std::vector<FileChunk> chunks_to_plug(const Layout& layout, const Claims& claims, Bytes free_above_floor,
                                      std::map<Bytes, Bytes>& left_open);

}  // namespace tierd
