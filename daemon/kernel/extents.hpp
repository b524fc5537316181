// Where the extents of file data lie. It needs root, and may read from the disks.
#pragma once

#include <functional>

#include "kernel/btrfs.hpp"

namespace tierd {

// See policies/model/extent_sample.hpp. Extents show only once their transaction has been committed.
void sample_chunk(const Btrfs& btrfs, Chunk& chunk);

// Visits the pieces of a file in a folder, without opening it. A piece that is kept in the metadata has no address.
void visit_file_extents(int folder, uint64_t inode, Bytes size,
                        const std::function<void(std::optional<Bytes> address, Bytes length)>& visit);

}  // namespace tierd
