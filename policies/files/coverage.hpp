// Which parts of which extents have been met, so that what several files share counts and is copied once.
#pragma once

#include <map>
#include <vector>

#include "policies/model/file_extent.hpp"

namespace tierd {

class Coverage {
 public:
  // Returns what of it had not been met, in order.
  std::vector<FileExtent> add(const FileExtent& part);
  size_t size() const { return runs_.size(); }

 private:
  std::map<std::pair<Bytes, Bytes>, Bytes> runs_;  // the end in its extent, by the address and the start in it
};

}  // namespace tierd
