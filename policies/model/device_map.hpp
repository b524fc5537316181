// Between logical addresses and the places on the devices where they are stored.
#pragma once

#include "policies/model/layout.hpp"

namespace tierd {

// Those that a read may choose from, in the kernel's order. Of dup's two it reads only the first.
std::vector<Stripe> copies_of(const Chunk& chunk, Bytes address);

class DeviceMap {
 public:
  // The layout must outlive it.
  explicit DeviceMap(const Layout& layout);

  struct Place {
    const Chunk* chunk;
    Bytes address;
  };
  // Empty for parity, and outside every chunk.
  std::optional<Place> find(DevId devid, Bytes offset) const;

 private:
  struct Entry {
    std::pair<DevId, Bytes> start;
    const Chunk* chunk;
    size_t stripe;
  };
  std::vector<Entry> entries_;  // by start
};

}  // namespace tierd
