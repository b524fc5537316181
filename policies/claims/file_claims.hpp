// The share of the SSDs that chosen files get, or hot ones.
#pragma once

#include "policies/claims/ssd_ledger.hpp"

namespace tierd {

// Keeps the claim's chunks that may stay, and grants what it can of `wanted`. The budget is charged with the bytes
// that files hold, since plugs keep everything else out of those chunks. `writes_left` is lowered by the grant.
FileClaim settle_file_claim(Layout& layout, SsdLedger& ledger, const Demand& demand, const BytesByClass& wanted,
                            Bytes& writes_left);

}  // namespace tierd
