// How much new data has landed on the SSDs, and how much has not, by how the chunks grow from one survey to the next.
// What is written and deleted between two of them is not seen.
#pragma once

#include <map>
#include <optional>

#include "policies/model/layout.hpp"
#include "policies/reads/gain.hpp"

namespace tierd {

// Of chunks, since the last survey.
struct OwnMoves {
  Bytes to_ssds = 0;
  Bytes to_hdds = 0;
};

class LandingCount {
 public:
  // Empty until there is enough to be worth a record, since the database may lie on the pool.
  std::optional<ServedReads> observe(const Layout& layout, OwnMoves own);

 private:
  std::map<Bytes, Bytes> used_on_ssds_;
  std::optional<Bytes> used_on_hdds_;
  ServedReads unrecorded_;
};

}  // namespace tierd
