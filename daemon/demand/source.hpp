// A source says what one claim asks of the SSDs. The surveyor has the list of them.
#pragma once

#include <functional>
#include <memory>

#include "demand/census.hpp"
#include "pool/survey.hpp"

namespace tierd {

// One survey, between the reading of the pool and the settling of the claims.
struct Poll {
  const PoolFacts& facts;
  const Btrfs& btrfs;
  const DataSettings settings;
  Layout& layout;  // a source may add what it finds out about the chunks
  PoolMemory& memory;
  FileWork& files;
  std::function<void()> take_census;  // so that the chunks have their contents. Only the first call costs anything
  Census& census;
  bool& must_poll_again;  // with what a source has learnt from the claims
};

class DemandSource {
 public:
  virtual ~DemandSource() = default;
  // It may read the trees, and commit.
  virtual std::optional<Demand> poll(const Poll& poll) = 0;
  // Once the claims are settled. A demand that it returns replaces its first, and they are settled again.
  virtual std::optional<Demand> revise(const Poll& /*poll*/, const Claims& /*claims*/) { return std::nullopt; }
};

struct FileContext;
std::unique_ptr<DemandSource> metadata_source();
std::unique_ptr<DemandSource> small_source(FileContext& files);
std::unique_ptr<DemandSource> fast_source(FileContext& files);
std::unique_ptr<DemandSource> hot_source(FileContext& files);
std::unique_ptr<DemandSource> writes_source(FileContext& files);

}  // namespace tierd
