#include "policies/files/pieces.hpp"

#include <gtest/gtest.h>

namespace tierd {
namespace {

TEST(Pieces, ALongRunLeavesNoSmallPiece) {
  for (Bytes run = 132 * KiB; run < 25 * MiB; run += 4 * KiB) {
    for (Bytes left = run; left > 0; left -= next_piece(left)) {
      ASSERT_EQ(copy_class_of(next_piece(left), true), SizeClass::medium) << run;
      ASSERT_LE(next_piece(left), 8 * MiB);
    }
  }
}

TEST(Pieces, EndAtAHoleAndWherePreallocationBegins) {
  Parts parts{{{0, 4 * KiB}},
              {{4 * KiB, 8 * KiB}},
              {{.offset = 12 * KiB, .length = 4 * KiB, .written = false}},
              {{.offset = MiB, .length = 4 * KiB, .written = false}}};
  std::vector<Bytes> lengths;
  while (!parts.empty()) take_piece(parts, lengths.emplace_back(next_piece(parts)));
  EXPECT_EQ(lengths, (std::vector{12 * KiB, 4 * KiB, 4 * KiB}));
}

TEST(Pieces, TheRestOfACutExtentKnowsWhereItLies) {
  Parts parts{{{.length = MiB, .address = GiB}}};
  EXPECT_EQ(take_piece(parts, 4 * KiB).at(0).length, 4 * KiB);
  EXPECT_EQ(std::tuple(parts.at(0).offset, parts.at(0).skipped, parts.at(0).end()), std::tuple(4 * KiB, 4 * KiB, MiB));
}

TEST(Pieces, OnlyWhatStillRefersToTheSameBytesIsUnchanged) {
  const std::vector<Part> piece{{{.offset = MiB, .length = MiB, .address = GiB}}};
  const auto unchanged = [&](const FileExtent& now, int64_t shift) {
    std::vector<FileRange> ranges;
    add_unchanged(ranges, piece, now, shift);
    return ranges.empty() ? 0 : ranges.at(0).to - ranges.at(0).from;
  };
  EXPECT_EQ(unchanged({MiB, MiB, GiB}, 0), MiB);
  EXPECT_EQ(unchanged({MiB + 4 * KiB, 8 * KiB, GiB, 4 * KiB}, 0), 8 * KiB);
  EXPECT_EQ(unchanged({0, MiB, GiB}, -int64_t{MiB}), MiB) << "a reflink at another offset";
  EXPECT_EQ(unchanged({MiB, MiB, 2 * GiB}, 0), 0U) << "written since";
  EXPECT_EQ(unchanged({MiB, 8 * KiB, GiB, 4 * KiB}, 0), 0U) << "another part of the extent";
}

TEST(Pieces, NeighboursCountAsOneRun) {
  PieceTally tally(true);
  for (const Bytes offset : {Bytes{0}, 128 * KiB, MiB}) tally.add({offset, 128 * KiB});
  EXPECT_EQ(tally.total()[SizeClass::medium], 256 * KiB);
  EXPECT_EQ(tally.total()[SizeClass::small], 128 * KiB);
}

}  // namespace
}  // namespace tierd
