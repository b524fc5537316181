// What an earlier release stored must open whole.
#include <gmock/gmock.h>
#include <sqlite3.h>

#include <filesystem>

#include "base/files.hpp"
#include "store/database.hpp"
#include "store/store.hpp"
#include "store/undo_record.hpp"

namespace tierd {
namespace {

constexpr const char* kUuid = "1ab1ce3e-1952-4153-ac18-acaec9b07ab5";

class Schema1 : public testing::Test {
 protected:
  ~Schema1() override { std::filesystem::remove_all(folder); }

  void SetUp() override {
    std::filesystem::create_directory(folder);
    sqlite3* connection = nullptr;
    sqlite3_open(path.c_str(), &connection);
    const std::string dump = read_file(TIERD_RELEASED_FORMATS "/schema-1.sql", MiB).value_or("no dump");
    EXPECT_EQ(sqlite3_exec(connection, dump.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(connection);
  }

  std::string folder = testing::TempDir() + "tierd-released-" + std::to_string(getpid());
  std::string path = folder + "/tierd.db";
  Store store{folder};
};

TEST_F(Schema1, EveryFactIsReadAndWouldBeWrittenTheSame) {
  FactRows stored;
  for (const auto& row : Database::for_writing(path).run("SELECT key, value FROM facts WHERE scope = ?", {kUuid}))
    stored[row[0]] = row[1];
  const PoolMemory memory = store.memory(kUuid);
  EXPECT_EQ(stored.size(), 8U);
  EXPECT_EQ(to_rows(memory), stored);
  EXPECT_EQ(memory.bindings.at(3),
            (Binding{"prefer-metadata", "18334061-6794-48b7-a1b7-8ed70b203497", "/srv/disk2", DeviceClass::ssd}));
  EXPECT_TRUE(memory.hints.at(4).detected);
  EXPECT_EQ(memory.pause, (PauseRecord{1798376631566, 0}));
  EXPECT_EQ(store.mount_points().at("/srv/pool"), kUuid);
}

TEST_F(Schema1, TheHistoryIsWholeAndGoesOn) {
  store.record({2e9, kUuid, {"pause", "paused"}});
  const auto history = store.history(kUuid, 0);
  ASSERT_EQ(history.size(), 6U);
  EXPECT_EQ(history[0].event.reason, "slow-metadata");
  EXPECT_EQ(history[0].event.numbers.at("bytes"), 5423104);
  EXPECT_EQ(history[4].event.message, "moves may go on");
}

TEST_F(Schema1, ItHasNoHeatUntilAWriteMigratesIt) {
  const PoolMemory before = store.memory(kUuid);
  EXPECT_TRUE(store.heat(kUuid).regions().empty());
  const Region region{{257, uint64_t{1} << 40U}, 3};
  store.save_heat(kUuid, {{{region, {.seeks = 2.5, .last_read = 1798376631, .promoted = true}}}, 1798376640});
  const HeatTable table = store.heat(kUuid);
  const Heat& heat = table.regions().at(region);
  EXPECT_EQ(std::tuple(heat.seeks, heat.last_read, heat.promoted, table.cooled_at()),
            std::tuple(2.5, 1798376631, true, 1798376640));
  EXPECT_EQ(store.memory(kUuid), before);
}

TEST_F(Schema1, TheUndoRecordGivesTheExactSizes) {
  const std::string text = store.undo_records().at(kUuid);
  const UndoRecord record = UndoRecord::parse(text);
  EXPECT_THAT(record.bare_fences(),
              testing::ElementsAre(Fence{1, 4 * TiB, 131030056960}, Fence{2, 4 * TiB, 131030056960}));
  EXPECT_EQ(record.balanced_chunk, 3318743040);
  EXPECT_EQ(record.text(), text);
}

}  // namespace
}  // namespace tierd
