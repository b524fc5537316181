#include "btrfs/tree_search.hpp"

#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <memory>

#include "policies/core/units.hpp"

namespace tierd {

size_t search_tree(int descriptor, uint64_t tree, TreeKey first, TreeKey last, const ItemVisitor& visit,
                   SearchLimits limits) {
  const size_t largest = sizeof(btrfs_ioctl_search_header) + limits.largest_item;
  const size_t capacity = round_up(2 * largest, sizeof(uint64_t));
  const size_t most = limits.most_items;
  const auto memory =
      std::make_unique_for_overwrite<uint64_t[]>((sizeof(btrfs_ioctl_search_args_v2) + capacity) / sizeof(uint64_t));
  auto* request = reinterpret_cast<btrfs_ioctl_search_args_v2*>(memory.get());
  size_t found = 0;
  for (bool more = true; more && found < most;) {
    request->key = {.tree_id = tree,
                    .min_objectid = first.object,
                    .max_objectid = last.object,
                    .min_offset = first.offset,
                    .max_offset = last.offset,
                    .min_transid = limits.oldest_generation,
                    .max_transid = ~uint64_t{0},
                    .min_type = first.type,
                    .max_type = last.type,
                    .nr_items = static_cast<uint32_t>(std::min<size_t>(most - found, ~0U))};
    request->buf_size = capacity;
    if (ioctl(descriptor, BTRFS_IOC_TREE_SEARCH_V2, request) != 0) {
      if (errno == ENOENT && tree >= BTRFS_FIRST_FREE_OBJECTID) break;  // a subvolume that has been deleted
      fail_with_errno("cannot read the filesystem's trees");
    }
    std::string_view results(reinterpret_cast<const char*>(request->buf), capacity);
    for (uint32_t index = 0; index < request->key.nr_items; ++index, ++found) {
      const auto header = item_at<btrfs_ioctl_search_header>(results);
      first = {header.objectid, header.type, header.offset};
      visit(first, results.substr(sizeof header, header.len));
      results.remove_prefix(sizeof header + header.len);
      ++first.offset;
    }
    // The kernel stops early only for want of room.
    more = results.size() < largest;
  }
  return found;
}

}  // namespace tierd
