// Which claims `tierd init` turns on for a pool, and why.
#pragma once

#include <string>

#include "policies/model/layout.hpp"

namespace tierd {

struct FirstClaims {
  bool small = false;
  bool hot = false;
  std::string reason;
};

// Of a layout whose claims have been settled.
FirstClaims first_claims(Layout layout, bool has_tracing);

}  // namespace tierd
