#include "store/store.hpp"

#include <nlohmann/json.hpp>

#include <bit>

#include "base/text.hpp"
#include "store/database.hpp"

namespace tierd {
namespace {

constexpr const char* kMountPointScope = "mount-points";

// Entries never expire by age, since one wrong clock would then erase them all.
constexpr uint64_t kHistoryEntries = 20'000;

std::vector<Database::Row> query(const std::string& path, const std::string& sql,
                                 const std::vector<Database::Value>& values) {
  auto database = Database::for_reading(path);
  return database ? database->run(sql, values) : std::vector<Database::Row>{};
}

std::map<std::string, std::string> as_map(const std::vector<Database::Row>& rows) {
  std::map<std::string, std::string> map;
  for (const auto& row : rows) map[row[0]] = row[1];
  return map;
}

}  // namespace

std::map<std::string, std::string> Store::undo_records() const {
  return as_map(query(path_, "SELECT filesystem, record FROM undo", {}));
}

void Store::save_undo(const std::string& filesystem, const std::string& record) const {
  Database::for_writing(path_).run("INSERT OR REPLACE INTO undo VALUES (?, ?)", {filesystem, record});
}

void Store::drop_undo(const std::string& filesystem) const {
  if (undo_records().contains(filesystem))
    Database::for_writing(path_).run("DELETE FROM undo WHERE filesystem = ?", {filesystem});
}

PoolMemory Store::memory(const std::string& scope) const { return memory_from(rows_of(scope)); }

std::map<std::string, PoolMemory> Store::memories() const {
  std::map<std::string, PoolMemory> found;
  for (const auto& row : query(path_, "SELECT DISTINCT scope FROM facts WHERE scope != ?", {kMountPointScope}))
    found[row[0]] = memory(row[0]);
  return found;
}

void Store::save(const std::string& scope, const PoolMemory& before, const PoolMemory& after) const {
  write_rows(scope, to_rows(before), to_rows(after));
}

std::map<std::string, std::string> Store::mount_points() const { return rows_of(kMountPointScope); }

void Store::add_mount_points(const std::map<std::string, std::string>& points) const {
  write_rows(kMountPointScope, {}, points);
}

FactRows Store::rows_of(const std::string& scope) const {
  return as_map(query(path_, "SELECT key, value FROM facts WHERE scope = ?", {scope}));
}

void Store::write_rows(const std::string& scope, const FactRows& before, const FactRows& after) const {
  if (before == after) return;
  auto database = Database::for_writing(path_);
  database.run("BEGIN IMMEDIATE");
  for (const auto& row : before) {
    if (!after.contains(row.first)) database.run("DELETE FROM facts WHERE scope = ? AND key = ?", {scope, row.first});
  }
  for (const auto& [key, value] : after) {
    if (!before.contains(key) || before.at(key) != value)
      database.run("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", {scope, key, value});
  }
  database.run("COMMIT");
}

// The column `region` has the index, and above it how often the longest length is halved.
constexpr uint64_t kPerHalving = uint64_t{1} << 48U;

HeatTable Store::heat(const std::string& filesystem) const {
  HeatTable::Regions regions;
  Seconds as_of = 0;
  for (const auto& row : query(path_,
                               "SELECT subvolume, inode, region, reads, seeks, rereads, last_read, promoted, as_of "
                               "FROM heat WHERE filesystem = ?",
                               {filesystem})) {
    const auto whole = [&](size_t column) { return parse_number(row[column]).value_or(0); };
    const auto number = [&](size_t column) { return std::strtod(row[column].c_str(), nullptr); };
    const Region region{
        {whole(0), whole(1)}, whole(2) % kPerHalving, tunables::kLongestHeatRegion >> whole(2) / kPerHalving % 8};
    regions[region] = {.reads = number(3),
                       .seeks = number(4),
                       .rereads = number(5),
                       .last_read = number(6),
                       .promoted = whole(7) != 0};
    as_of = number(8);
  }
  return {std::move(regions), as_of};
}

void Store::save_heat(const std::string& filesystem, const HeatTable& table) const {
  auto database = Database::for_writing(path_);
  database.run("BEGIN IMMEDIATE");
  database.run("DELETE FROM heat WHERE filesystem = ?", {filesystem});
  for (const auto& [region, heat] : table.regions()) {
    const uint64_t halvings = std::countr_zero(tunables::kLongestHeatRegion / region.length);
    database.run("INSERT INTO heat VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 {filesystem, region.file.subvolume, region.file.inode, region.index + halvings * kPerHalving,
                  heat.reads, heat.seeks, heat.rereads, heat.last_read, heat.promoted ? 1.0 : 0.0, table.cooled_at()});
  }
  database.run("COMMIT");
}

void Store::record(const HistoryEntry& entry) const {
  const Event& event = entry.event;
  auto database = Database::for_writing(path_);
  database.run("BEGIN IMMEDIATE");
  database.run("INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
               {entry.time, entry.filesystem, event.devid ? Database::Value(*event.devid) : nullptr, event.kind,
                event.reason, name(event.severity), event.message, nlohmann::json(event.numbers).dump()});
  database.run("DELETE FROM history WHERE id <= last_insert_rowid() - ?", {kHistoryEntries});
  database.run("COMMIT");
}

std::vector<HistoryEntry> Store::history(const std::optional<std::string>& filesystem, Seconds since) const {
  std::vector<HistoryEntry> entries;
  for (const auto& row : query(path_,
                               "SELECT time, filesystem, kind, reason, message, severity, devid, numbers FROM history "
                               "WHERE time >= ?1 AND (?2 IS NULL OR filesystem = ?2) ORDER BY id",
                               {since, filesystem ? Database::Value(*filesystem) : nullptr})) {
    Event event{row[2], row[3], row[4], from_name<Severity>(row[5]).value_or(Severity::info), parse_number(row[6])};
    const auto numbers = nlohmann::json::parse(row[7], nullptr, false);
    for (const auto& [key, number] : numbers.items()) {
      if (number.is_number()) event.numbers[key] = number;
    }
    entries.push_back({std::stod(row[0]), row[1], std::move(event)});
  }
  return entries;
}

}  // namespace tierd
