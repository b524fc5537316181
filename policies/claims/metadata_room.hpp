// The SSD space that is kept for metadata to grow into.
#pragma once

#include "policies/model/layout.hpp"

namespace tierd {

// What `metadata_room: auto` comes to. Like the setting, it counts each byte of metadata once.
Bytes automatic_metadata_room(const Layout& layout);

// Sets each SSD's share of `room`, and of the room for the metadata that is still to move there.
void share_out_metadata_room(Layout& layout, Bytes room);

Bytes metadata_in_use(const Layout& layout);
// How much fits in these amounts of space. Devices that are too few for every copy hold one copy each.
Bytes room_on_ssds(const Geometry& shape, const std::vector<Bytes>& amounts);

}  // namespace tierd
