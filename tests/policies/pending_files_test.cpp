#include "policies/files/pending_files.hpp"

#include <gtest/gtest.h>

#include "policies/files/tunables.hpp"

namespace tierd {
namespace {

PendingFile file_of(Bytes bytes, Hindrance hindrance = Hindrance::none) {
  return {.id = {5, 257}, .bytes = {{0, bytes}}, .hindrance = hindrance};
}

TEST(PendingFiles, ThoseBeyondTheListAreStillCounted) {
  PendingFiles pending;
  size_t added = 1;
  while (pending.add(file_of(MiB), 0)) ++added;
  ChosenFigures figures;
  EXPECT_EQ(pending.sum_up(figures).total(), added * MiB);
  EXPECT_EQ(figures.files, pending.files.size() + 1);
  EXPECT_TRUE(pending.needs_whole_walk(0));
}

TEST(PendingFiles, OneThatWasBusyWaitsForItsRetry) {
  PendingFiles pending;
  pending.add(file_of(MiB, Hindrance::leased), 100);
  EXPECT_TRUE(pending.is_idle());
  EXPECT_EQ(pending.next_retry(), 100 + tunables::kRetryFilesAfter);
  EXPECT_TRUE(pending.take_due(101, false).empty());
  EXPECT_EQ(pending.take_due(100 + tunables::kRetryFilesAfter, false).size(), 1U);
}

TEST(PendingFiles, OneThatNeverShrinksIsGivenUpUnlessItWasExcused) {
  for (const bool excused : {false, true}) {
    PendingFile file = file_of(MiB);
    for (int step = 0; step < 3; ++step) {
      PendingFile before = std::exchange(file, file_of(MiB));
      carry_over(file, before, {.file = &before, .attempted = true, .excused = excused}, true);
    }
    EXPECT_EQ(file.hindrance, excused ? Hindrance::none : Hindrance::changing);
  }
}

TEST(PendingFiles, AHugeFileIsNotReadAgainUntilItSeemsDone) {
  PendingFile file = file_of(GiB);
  EXPECT_TRUE(needs_no_new_look({.file = &file, .moved = {{0, MiB}}, .unfinished = true}));
  EXPECT_FALSE(needs_no_new_look({.file = &file, .moved = {{0, GiB}}, .unfinished = true}));
  EXPECT_FALSE(needs_no_new_look({.file = &file, .unfinished = true}));
}

}  // namespace
}  // namespace tierd
