// What about a pool keeps tierd from rewriting any file on it.
#pragma once

#include "pool/survey.hpp"

namespace tierd {

std::optional<FileObstacle> obstacle_to_rewriting(const Survey& survey, const Btrfs& btrfs, const FileWork& work);

}  // namespace tierd
