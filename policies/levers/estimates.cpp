#include "policies/levers/estimates.hpp"

#include <cmath>

namespace tierd {
namespace {

constexpr Seconds kStepOverhead = 0.5;
constexpr double kDataBytesPerSecond = 120 * MiB;      // the inner tracks of an HDD
constexpr double kSmallDataBytesPerSecond = 20 * MiB;  // the references to each extent are rewritten

constexpr double kSmallFileBytesPerSecond = 4 * MiB;  // an HDD seeks for each
// Metadata is relocated a tree block at a time: the block is read, and its references are rewritten.
constexpr Bytes kTreeBlock = 16 * KiB;
constexpr Seconds kProcessorTimePerBlock = 50e-6;
// Some blocks are cached or read ahead, so a block costs less than one read.
constexpr double kReadsPerBlock = 0.75;
constexpr Seconds kUnknownReadLatency = 0.002;

// The kernel looks through every data chunk before it adds one: 3,090 chunks took 5 s, and 8,071 took 65 s.
constexpr double kChunksInFiveSeconds = 3090;
constexpr double kReserveGrowth = 2.65;
constexpr Seconds kTimePerReservedChunk = 0.002;
constexpr Seconds kTimePerChunkPassed = 1e-6;

}  // namespace

Seconds time_to_move(const Layout& layout, const Chunk& chunk) {
  if (chunk.kind == Kind::data)
    return kStepOverhead * (chunk.is_steered ? 2 : 1) + real(chunk.used - chunk.contents.small) / kDataBytesPerSecond +
           real(chunk.contents.small) / kSmallDataBytesPerSecond;
  Seconds latency = 0;
  for (const Stripe& stripe : chunk.stripes)
    latency += layout.device(stripe.devid).read_latency.value_or(kUnknownReadLatency) / real(chunk.stripes.size());
  return kStepOverhead + real(chunk.used / kTreeBlock) * (kProcessorTimePerBlock + kReadsPerBlock * latency);
}

Seconds time_to_rewrite(const BytesByClass& amounts) {
  return kStepOverhead + real(amounts[SizeClass::medium]) / kDataBytesPerSecond +
         real(amounts[SizeClass::small]) / kSmallFileBytesPerSecond;
}

Seconds time_to_open(size_t chunks) { return kStepOverhead * real(1 + chunks); }

Seconds time_to_reserve(const Layout& layout, size_t chunks) {
  return kStepOverhead + 5 * std::pow(real(chunks) / kChunksInFiveSeconds, kReserveGrowth) +
         real(chunks) * (kTimePerReservedChunk + kTimePerChunkPassed * real(layout.chunks.size()));
}

}  // namespace tierd
