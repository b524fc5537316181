// Walks a tree that users can write, as root. It follows no link, enters no other mount, opens nothing but folders,
// and changes no access time.
#pragma once

#include <functional>
#include <string>

#include "policies/model/file_extent.hpp"

namespace tierd {

using FileVisitor = std::function<void(FileId file, Bytes size)>;

// Visits the regular file at a resolved path, or those beneath a folder. A file with several names counts once.
void walk_files(const std::string& path, const FileVisitor& visit);

}  // namespace tierd
