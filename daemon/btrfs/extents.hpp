// Where the extents of file data lie. It needs root, and may read from the disks.
#pragma once

#include <functional>

#include "btrfs/btrfs.hpp"
#include "policies/model/extent_sample.hpp"
#include "policies/model/file_extent.hpp"

namespace tierd {

// The first in the chunk from an address on. A tree block may be given without its length.
ExtentWindow extents_from(const Btrfs& btrfs, const Chunk& chunk, Bytes from);
// See policies/model/extent_sample.hpp. Extents show only once their transaction has been committed.
std::vector<SampledExtent> sample_chunk(const Btrfs& btrfs, Chunk& chunk, bool size_classes = true);

struct ExtentLengths {
  Bytes total = 0;
  Bytes shortest = ~Bytes{0};
  Bytes longest = 0;
};
// Of all the extents of a data chunk.
ByClass<ExtentLengths> measure_extents(const Btrfs& btrfs, const Chunk& chunk, bool size_classes);
// Those of a data chunk of which no sector has one.
std::vector<DataExtent> extents_without_checksums(const Btrfs& btrfs, const Chunk& chunk);

// From a file extent item at an offset in its file. Holes and inline data have none.
std::optional<FileExtent> file_extent_in(Bytes offset, std::string_view bytes);

// Visits the pieces of a file, without opening it. One that is kept in the metadata has the address zero.
void visit_file_extents(const Btrfs& btrfs, FileId file, const std::function<void(const FileExtent&)>& visit);

}  // namespace tierd
