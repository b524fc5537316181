#include "policies/levers/tallies.hpp"

#include <gtest/gtest.h>

namespace tierd {
namespace {

// Hands out the pieces of a hold, one after another.
struct Hold {
  Bytes size = 0;

  HeldPiece piece(Bytes chunk, DevId devid, bool is_new, Bytes length = 8 * MiB) {
    size += length;
    return {{size - length, size}, {.start = chunk, .length = 64 * MiB, .stripes = {{.devid = devid}}}, is_new};
  }
};

constexpr DevId kHdd = 1, kSsd = 3;

TEST(Opening, OldChunksAreOnlyHeldEvenOnTheSsds) {
  Hold hold;
  OpeningTally tally({kSsd});
  tally.add(hold.piece(GiB, kHdd, false));
  tally.add(hold.piece(2 * GiB, kSsd, false));
  EXPECT_TRUE(tally.opened().empty());
  EXPECT_EQ(tally.held_elsewhere(), 16 * MiB);
  EXPECT_FALSE(tally.made_wrong_chunk());
  tally.add(hold.piece(3 * GiB, kHdd, true));
  EXPECT_TRUE(tally.made_wrong_chunk());
}

TEST(Opening, ANewChunkGetsOneAnchorAndIsFullBeforeAnotherIsForced) {
  Hold hold;
  OpeningTally tally({kSsd});
  do {
    tally.add(hold.piece(GiB, kSsd, !tally.next_is_anchor()));
  } while (!tally.last_is_full(8 * MiB));
  ASSERT_EQ(tally.opened().size(), 1U);
  const auto& opened = tally.opened().front();
  ASSERT_EQ(opened.anchors.size(), 1U);
  EXPECT_EQ(std::pair(opened.anchors[0].from, opened.anchors[0].to), std::pair(8 * MiB, 16 * MiB));
  EXPECT_EQ(opened.unplugged, 16 * MiB);
  EXPECT_EQ(tally.held_elsewhere(), 0U);
}

TEST(Opening, APieceBeyondTheLastChunkShowsThatAWriterFilledIt) {
  Hold hold;
  OpeningTally tally({kSsd});
  tally.add(hold.piece(GiB, kSsd, true));
  tally.open_no_more();
  EXPECT_FALSE(tally.last_is_full(8 * MiB));
  tally.add(hold.piece(2 * GiB, kSsd, true));
  EXPECT_TRUE(tally.last_is_full(8 * MiB));
  EXPECT_EQ(tally.opened().size(), 1U);
}

TEST(Room, IsCountedOnceAndOnlyOnTheWantedDevices) {
  Hold hold;
  RoomTally tally(GiB, {kSsd});
  tally.add(hold.piece(GiB, kHdd, false));
  tally.add(hold.piece(2 * GiB, kHdd, false));
  EXPECT_EQ(std::pair(tally.room, tally.plugged), std::pair(Bytes{0}, 8 * MiB));
  tally.add(hold.piece(3 * GiB, kSsd, false));
  tally.add(hold.piece(4 * GiB, kSsd, true));
  tally.add(hold.piece(4 * GiB, kSsd, true));
  EXPECT_EQ(tally.room, 72 * MiB);
  EXPECT_EQ(tally.newest, 4 * GiB);
}

}  // namespace
}  // namespace tierd
