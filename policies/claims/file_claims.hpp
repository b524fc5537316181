// The share of the SSDs that chosen files get, or hot ones.
#pragma once

#include "policies/claims/contest.hpp"
#include "policies/claims/ssd_ledger.hpp"

namespace tierd {

// Keeps the claim's chunks that may stay, sends others after them, and grants what it can of the copies. For those the
// budget is charged with the bytes that files hold, and not with whole chunks.
FileClaim settle_file_claim(Arena& arena, const Demand& demand, const ForFiles& files);

// Whether a demotion of so much of a chunk may take the rest along. `named` is all that was promoted in it.
bool may_leave_whole(const Chunk& chunk, Bytes demoted, Bytes named, bool small_is_on);

}  // namespace tierd
