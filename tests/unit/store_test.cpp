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
  EXPECT_TRUE(store.facts("a").empty());
  EXPECT_FALSE(exists(folder));
}

TEST_F(StoreTest, TextStaysText) {
  const std::string nasty = "'); DROP TABLE facts; --\n\xff";
  store.remember(nasty, {{nasty, nasty}});
  store.record({5, nasty, {.message = nasty, .devid = 3, .numbers = {{"ms", 1.5}}}});
  EXPECT_EQ(store.facts(nasty), (Facts{{nasty, nasty}}));
  const Event event = store.history(nasty, 0).at(0).event;
  EXPECT_EQ(event.message, nasty);
  EXPECT_EQ(event.devid, 3U);
  EXPECT_EQ(event.numbers.at("ms"), 1.5);
}

TEST_F(StoreTest, GivesTheFactsOfEachScopeAskedFor) {
  EXPECT_EQ(store.facts_in({"a", "b"}), std::vector<Facts>(2));
  store.remember("a", {{"key", "1"}});
  store.remember("b", {{"key", "2"}});
  EXPECT_EQ(store.facts_in({"b", "none", "a"}), (std::vector{Facts{{"key", "2"}}, Facts{}, Facts{{"key", "1"}}}));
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
