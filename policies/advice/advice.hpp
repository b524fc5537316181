// What an owner should know about a layout, beyond whether anything needs to move.
#pragma once

#include <vector>

#include "policies/claims/goal.hpp"
#include "policies/model/allocator.hpp"

namespace tierd {

struct Advice {
  std::string code;
  std::string message;
  std::string remedy;
  bool urgent = false;
};

inline constexpr const char* kStripedDataAdvice = "striped-data";  // which a standing fence answers

// With `hints_bind`, the kernel gives ENOSPC sooner than break a strict role.
std::vector<Advice> advise(const Layout& layout, bool hints_bind, const std::string& mount,
                           bool can_steer_reads = false);

// How much more of a kind fits, using only devices up to this cost.
Bytes room_for(const Layout& layout, const Allocator& allocator, Kind kind, Cost most);

}  // namespace tierd
