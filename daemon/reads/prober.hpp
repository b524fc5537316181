// Reads single blocks from members, each on a thread that nobody waits for.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <random>

#include "pool/survey.hpp"

namespace tierd {

class Prober {
 public:
  // False if none was sent, as when the last one is still out.
  bool probe(const Survey& survey, DevId id);

 private:
  std::map<DevId, std::shared_ptr<std::atomic<bool>>> outstanding_;
  std::minstd_rand random_{std::random_device{}()};
};

}  // namespace tierd
