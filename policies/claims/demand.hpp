// What a claim asks of the SSDs. See daemon/demand for the sources.
#pragma once

#include <variant>

#include "policies/model/layout.hpp"

namespace tierd {

// Unallocated space that is kept free. Without an amount, it is automatic.
struct ForRoom {
  std::optional<Bytes> amount;
};
// The chunks of small extents, which a balance moves whole. The layout says what each holds.
struct ForSmallChunks {};
// Room for copies of files, in chunks that tierd opens for the claim.
struct ForCopies {
  BytesByClass wanted;
};

struct Demand {
  Claim claim;
  std::variant<ForRoom, ForSmallChunks, ForCopies> form;
  bool configured = true;  // or else a command has asked, now or earlier
};

}  // namespace tierd
