// The ioctl that reads items of the filesystem's trees. It needs root, and may read from the disks.
#pragma once

#include <cstring>
#include <functional>
#include <string_view>

#include "base/error.hpp"

namespace tierd {

struct TreeKey {
  uint64_t object = 0;
  uint32_t type = 0;
  uint64_t offset = 0;
};

inline constexpr uint64_t kLastOffset = ~uint64_t{0};
inline constexpr uint64_t kTreeOfDescriptor = 0;  // the subvolume that it is in

using ItemVisitor = std::function<void(const TreeKey& key, std::string_view item)>;

struct SearchLimits {
  size_t largest_item =
      size_t{64} * 1024;  // the kernel touches the whole buffer at each call, so a small one is quicker
  size_t most_items = ~size_t{0};
  uint64_t oldest_generation = 0;  // leaves that have not changed since are passed over unread
};

// Visits the items from `first` to `last`, of whatever types lie between. Returns how many there were.
size_t search_tree(int descriptor, uint64_t tree, TreeKey first, TreeKey last, const ItemVisitor& visit,
                   SearchLimits limits = {});

template <class Item>
Item item_at(std::string_view bytes, size_t offset = 0) {
  if (offset + sizeof(Item) > bytes.size()) throw Error("the kernel returned a truncated tree item");
  Item item;
  std::memcpy(&item, bytes.data() + offset, sizeof item);
  return item;
}

}  // namespace tierd
