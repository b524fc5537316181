#include "store/store.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "store/database.hpp"
#include "store/undo_record.hpp"

namespace tierd {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class StoreTest : public testing::Test {
 protected:
  ~StoreTest() override { std::filesystem::remove_all(folder); }
  std::string folder = testing::TempDir() + "tierd-store-" + std::to_string(getpid());
  Store store{folder};
};

TEST_F(StoreTest, ReadingCreatesNothing) {
  EXPECT_EQ(store.memory("a"), PoolMemory{});
  EXPECT_FALSE(exists(folder));
}

TEST_F(StoreTest, TextStaysText) {
  const std::string nasty = "'); DROP TABLE facts; --\n\xff";
  const PoolMemory memory{.hint_distrust = HintDistrust{nasty}};
  store.save(nasty, {}, memory);
  store.record({5, nasty, {.message = nasty, .devid = 3, .numbers = {{"ms", 1.5}}}});
  EXPECT_EQ(store.memory(nasty), memory);
  const Event event = store.history(nasty, 0).at(0).event;
  EXPECT_EQ(event.message, nasty);
  EXPECT_EQ(event.devid, 3U);
  EXPECT_EQ(event.numbers.at("ms"), 1.5);
}

TEST_F(StoreTest, KeepsWhatAnotherProcessSavedMeanwhile) {
  store.save("a", {}, {.degraded = true});
  const PoolMemory read = store.memory("a");
  store.save("a", {}, {.pause = PauseRecord{1, 5}});
  store.save("a", read, {.errors = {{"disk", {3, 7}}}});
  EXPECT_EQ(store.memory("a"), (PoolMemory{.errors = {{"disk", {3, 7}}}, .pause = PauseRecord{1, 5}}));
  EXPECT_EQ(store.memory("b"), PoolMemory{});
}

TEST_F(StoreTest, AClockFarAheadErasesNoHistory) {
  store.record({0, "a", {}});
  store.record({730 * kDay, "a", {}});
  EXPECT_EQ(store.history(std::nullopt, 0).size(), 2U);
}

TEST_F(StoreTest, ANewerSchemaIsLeftAlone) {
  Database::for_writing(folder + "/tierd.db").run("PRAGMA user_version = 99");
  EXPECT_THAT([&] { store.save_undo("a", "b"); }, ThrowsMessage<Error>(HasSubstr("newer tierd")));
}

TEST(UndoRecord, Version1ReadsAndWritesTheSame) {
  const std::string text = "tierd-undo 1\nfilesystem f\ndevid 5 uuid d size 4096000 fenced 1024\nbalance 77\n";
  const UndoRecord record{"f", {{{5, 4096000, 1024}, "d"}}, 77};
  EXPECT_EQ(UndoRecord::parse(text), record);
  EXPECT_EQ(record.text(), text);
}

TEST(UndoRecord, DamageIsNeverGuessedAt) {
  for (const char* text :
       {"", "tierd-undo 2", "tierd-undo 1\ndevid 5 uuid d size 1 fenced 2", "tierd-undo 1\nbalance x"}) {
    EXPECT_THROW(UndoRecord::parse(text), Error) << text;
  }
}

}  // namespace
}  // namespace tierd
