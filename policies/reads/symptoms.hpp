// Whether one sample's latency is more than load, request size and the disk's class explain.
#pragma once

#include <optional>

#include "policies/reads/baseline.hpp"
#include "policies/reads/traffic.hpp"
#include "policies/roles/hardware.hpp"

namespace tierd {

struct Sample : LoadPoint {
  double size = 0;
  bool beside_writes = false;  // mostly
  Seconds write_latency = 0;
  bool plain = false;  // small reads and little else, and so comparable with other such samples

  // Load never raises this: it is the disk's busy time for each request.
  Seconds cost() const { return latency / depth; }
};

// `beneath` is the traffic of the whole disk under a partition or mapping, whose other users load it too.
Sample sample_of(const Traffic& own, const std::optional<Traffic>& beneath);

// What the disk should have taken at most, if it took suspiciously longer. `peer` is a recent sample of the
// healthy disk of the same class that is doing worst.
std::optional<Seconds> exceeded_norm(const Sample& sample, DeviceClass device_class, const Baseline& baseline,
                                     const std::optional<Sample>& peer);

// Whether the sample shows a disk to be well. One that is merely within the allowance for writes does not.
bool shows_health(const Sample& sample, DeviceClass device_class);

}  // namespace tierd
