// What an owner should know about a layout, beyond whether anything needs to move.
#pragma once

#include <map>
#include <vector>

#include "policies/goal.hpp"

namespace tierd {

struct Advice {
  std::string code;
  std::string message;
  std::string remedy;
  bool urgent = false;
};

// With `hints_bind`, the kernel gives ENOSPC sooner than break a strict role.
std::vector<Advice> advise(const Layout& layout, bool hints_bind, const std::string& mount);

// Where the chunks of one kind have several profiles.
std::optional<Advice> mixed_profiles(const Layout& layout, Kind kind, const std::string& mount);
// Where the system chunks, without which nothing can be found, are less redundant than the metadata.
std::optional<Advice> weak_system_chunk(const Layout& layout, const std::string& mount);

using Unallocated = std::map<DevId, Bytes>;
Unallocated unallocated_of(const Layout& layout);

// How much more of a kind fits, using only devices up to this cost.
Bytes room_for(const Layout& layout, const Unallocated& unallocated, Kind kind, Cost most);

struct FastCopies {
  size_t fewest = 0;  // that any metadata chunk has
  size_t of = 0;
  double slow_share = 0;  // of metadata reads, where each copy is read as often as the others
};
FastCopies fast_copies(const Layout& layout);

}  // namespace tierd
