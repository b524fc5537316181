// Times reads of real tree blocks and file extents, straight from the member devices. It writes nothing.
#pragma once

#include "policies/reads/gain.hpp"
#include "pool/survey.hpp"

namespace tierd {

// It reads every copy of up to `samples` blocks of each kind, and gives up the rest after about `time_limit`.
Latencies measure_reads(const Survey& survey, size_t samples, Seconds time_limit);

// What was last measured, as far as it still holds.
Gain gain_of(const Survey& survey);
// For a pool that has had no census. Where there are many chunks, it goes by a random part of them.
Bytes estimate_small_data(const Btrfs& btrfs, const Layout& layout);

}  // namespace tierd
