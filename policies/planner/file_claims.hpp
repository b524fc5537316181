// The share of the SSDs that chosen files get, or hot ones.
#pragma once

#include "policies/planner/ssd_ledger.hpp"

namespace tierd {

// Labels the claim's chunks that may stay, and grants what it can of `wanted`. The budget is charged with the bytes
// that files hold, since plugs keep everything else out of those chunks. `writes_left` is lowered by the grant.
FileClaim settle_file_claim(Layout& layout, SsdLedger& ledger, Label claim, const BytesByClass& wanted,
                            Bytes& writes_left);

}  // namespace tierd
