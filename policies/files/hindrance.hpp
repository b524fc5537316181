// Why a file, or a part of it, stays where it is.
#pragma once

#include <array>
#include <string>

namespace tierd {

enum class Hindrance {
  none,
  // Such a file is never touched.
  read_only,
  immutable,
  verity,
  swap,
  slow,
  // A rewrite would cost more than it may; see rewrite_contract.hpp.
  shared,
  reflinked,
  compressed,
  preallocated,
  checksums,
  quota,
  snapper,
  mirrors_differ,
  // These pass.
  leased,
  changing,
  failed
};
constexpr auto names_of(Hindrance) {
  return std::array{"none",    "read-only",      "immutable",  "verity",       "swap",      "slow",
                    "shared",  "reflinked",      "compressed", "preallocated", "checksums", "quota",
                    "snapper", "mirrors-differ", "leased",     "changing",     "failed"};
}
constexpr bool is_lasting(Hindrance hindrance) { return hindrance > Hindrance::none && hindrance < Hindrance::shared; }
constexpr bool is_passing(Hindrance hindrance) { return hindrance >= Hindrance::leased; }
constexpr bool is_refusal(Hindrance hindrance) { return hindrance >= Hindrance::shared && !is_passing(hindrance); }

std::string explain(Hindrance hindrance);
std::string remedy_for(Hindrance refusal);

}  // namespace tierd
