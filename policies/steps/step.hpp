// One thing that the planner wants done. A new kind does not compile until it has traits, a judge and an executor.
#pragma once

#include <variant>

#include "policies/steps/build_reserve.hpp"
#include "policies/steps/move_chunk.hpp"
#include "policies/steps/open_chunks.hpp"
#include "policies/steps/release_plugs.hpp"
#include "policies/steps/rewrite_files.hpp"

namespace tierd {

using Step = std::variant<MoveChunk, BuildReserve, OpenChunks, RewriteFiles, ReleasePlugs>;

const StepCommon& common(const Step& step);
StepTraits traits(const Step& step);
bool lowers_free_space(const Step& step);  // by a fence or a reserve

}  // namespace tierd
