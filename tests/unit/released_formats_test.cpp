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

constexpr const char* kUuid2 = "1b09e847-dea1-4848-8d40-e62d4f5722b8";

template <int kSchema>
class Released : public testing::Test {
 protected:
  ~Released() override { std::filesystem::remove_all(folder); }

  void SetUp() override {
    std::filesystem::create_directory(folder);
    run_unmigrated(
        read_file(TIERD_RELEASED_FORMATS "/schema-" + std::to_string(kSchema) + ".sql", MiB).value_or("no dump"));
  }
  void run_unmigrated(const std::string& sql) {
    sqlite3* connection = nullptr;
    sqlite3_open(path.c_str(), &connection);
    EXPECT_EQ(sqlite3_exec(connection, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(connection);
  }

  std::string folder = testing::TempDir() + "tierd-released-" + std::to_string(getpid());
  std::string path = folder + "/tierd.db";
  Store store{folder};
};

using Schema1 = Released<1>;
using Schema2 = Released<2>;

TEST_F(Schema1, EveryFactIsRead) {
  const PoolMemory memory = store.memory(kUuid);
  EXPECT_EQ(to_rows(memory).size(), 8U);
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

TEST_F(Schema2, EveryFactIsReadWithoutAWriteAndAfterOne) {
  const auto file_before = read_file(path, MiB);
  const PoolMemory memory = store.memory(kUuid2);
  EXPECT_EQ(read_file(path, MiB), file_before);
  EXPECT_EQ(to_rows(memory).size(), 18U);
  EXPECT_EQ(
      memory.hints.at(3),
      (HintMemory{
          Role::prefer_data, false, {"", "9de4f1e8-33ea-41d9-ba7a-5083e679cd9a", "/srv/disk2", DeviceClass::ssd}}));
  EXPECT_EQ(memory.chosen_files, (ChosenFilesRecord{"5/258+3+4", 49, {{5, 277}}}));
  EXPECT_EQ(memory.kernel, (KernelFeatures{"6.12.0"}));
  EXPECT_EQ(std::pair(memory.promoted.day_began, memory.promoted.bytes), std::pair(1798615469.0, Bytes{3233226}));
  EXPECT_EQ(memory.pause, (PauseRecord{1798615479544, 1798615480.544}));
  EXPECT_EQ(memory.reads, (DayOfReads{{{499615, {2086, 5246}}}}));
  EXPECT_EQ(memory.gain_measured_for, "devids 3,4 fast");
  EXPECT_NEAR(memory.gain.before.value_or(Latencies{}).small_files_ms.value_or(0), 0.32851379690868, 1e-12);
  const LoadPoint point = memory.baselines.at("9de4f1e8-33ea-41d9-ba7a-5083e679cd9a//srv/disk2").points[1];
  EXPECT_EQ(std::pair(point.reads, point.depth), std::pair(94.0, 2.0));
  EXPECT_NEAR(point.latency, 8.510638297872e-05, 1e-15);

  store.record({2e9, kUuid2, {"pause", "paused"}});
  EXPECT_EQ(store.memory(kUuid2), memory);
  EXPECT_EQ(store.history(kUuid2, 0).size(), 11U);
  EXPECT_EQ(store.heat(kUuid2).regions().size(), 10U);
  EXPECT_TRUE(store.heat(kUuid2).regions().at({{5, 270}, 0}).promoted);
  EXPECT_EQ(store.mount_points().at("/srv/pool"), kUuid2);
}

TEST_F(Schema2, TheRarerFactsAreReadAndADamagedOneIsAbsent) {
  run_unmigrated(R"(INSERT INTO facts VALUES ('a', 'errors/u', '3 70'), ('a', 'kernel-before', '6.1 hints queue'),
    ('a', 'drain/2', 'prefer-metadata chosen' || char(10) || 'u' || char(10) || 'a "b" \n' || char(10) || 'ssd'),
    ('a', 'hints-not-honoured', '6.1 #1 SMP'), ('a', 'hints-not-honoured-at', '12'), ('a', 'repeat-moves', '5 6'),
    ('a', 'converged-roles', 'uprefer-data '), ('a', 'pause', '7 resumed'), ('a', 'latency-now', '9 -1 2 -1'),
    ('a', 'alert/x/y', 'open'), ('a', 'degraded', 'yes'), ('a', 'making-room', 'yes'), ('a', 'lowered-hints', '[]'),
    ('a', 'baseline/u/', 'junk'), ('a', 'binding/1', ''))");
  const RepeatMoves repeat_moves{"uprefer-data ", 5, 6};
  const PoolMemory expected{.errors = {{"u", {3, 70}}},
                            .earlier_kernel = KernelFeatures{"6.1", {"hints", "queue"}},
                            .hint_distrust = HintDistrust{"6.1 #1 SMP", 12},
                            .repeat_moves = repeat_moves,
                            .pause = PauseRecord{7, std::numeric_limits<Seconds>::infinity()},
                            .degraded = true,
                            .evicting = true,
                            .lowered_hints = "[]",
                            .gain = {.now = Latencies{9, {}, 2}},
                            .drains = {{2, {Role::prefer_metadata, false, {"", "u", R"(a "b" \n)", DeviceClass::ssd}}}},
                            .open_alerts = {"x/y"}};
  EXPECT_EQ(to_rows(store.memory("a")), to_rows(expected));
  EXPECT_EQ(memory_from(to_rows(expected)), expected);
}

}  // namespace
}  // namespace tierd
