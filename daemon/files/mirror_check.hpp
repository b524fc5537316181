// Compares the mirrors of data that has no checksums. A read takes either mirror, and a copy would make both like it.
#pragma once

#include <functional>

#include "pool/survey.hpp"

namespace tierd {

class MirrorCheck {
 public:
  explicit MirrorCheck(const PoolFacts& facts) : facts_(facts) {}

  // Whether any sector differs while nobody writes it. Throws an Error if a mirror cannot be read. If the file is
  // open, it waits for the writes to it that are under way.
  bool mirrors_differ(const Chunk& chunk, const FileExtent& part, int file = -1);

 private:
  std::vector<std::string> read_mirrors(const Chunk& chunk, FileRange addresses);

  const PoolFacts& facts_;
  std::map<DevId, Fd> devices_;
};

// Of the files in a chunk, before a balance makes one mirror's data that of all. Throws Interrupted.
bool has_differing_mirrors(const PoolFacts& facts, const Chunk& chunk, const std::function<bool()>& stopping);

}  // namespace tierd
