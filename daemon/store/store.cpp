#include "store/store.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "store/database.hpp"

namespace tierd {
namespace {

// Entries never expire by age, since one wrong clock would then erase them all.
constexpr double kHistoryEntries = 20'000;

std::vector<Database::Row> query(const std::string& path, const std::string& sql,
                                 const std::vector<Database::Value>& values) {
  auto database = Database::for_reading(path);
  return database ? database->run(sql, values) : std::vector<Database::Row>{};
}

Facts as_map(const std::vector<Database::Row>& rows) {
  Facts map;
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
  query(path_, "DELETE FROM undo WHERE filesystem = ?", {filesystem});
}

Facts Store::facts(const std::string& scope) const { return std::move(facts_in({scope}).front()); }

std::vector<Facts> Store::facts_in(const std::vector<std::string>& scopes) const {
  std::vector<Facts> found(scopes.size());
  auto database = Database::for_reading(path_);
  for (size_t index = 0; database && index < scopes.size(); ++index)
    found[index] = as_map(database->run("SELECT key, value FROM facts WHERE scope = ?", {scopes[index]}));
  return found;
}

Facts Store::in_every_scope(const std::string& key) const {
  return as_map(query(path_, "SELECT scope, value FROM facts WHERE key = ?", {key}));
}

void Store::remember(const std::string& scope, const Facts& changes) const {
  if (changes.empty()) return;
  auto database = Database::for_writing(path_);
  database.run("BEGIN IMMEDIATE");
  for (const auto& [key, value] : changes) {
    if (value.empty()) {
      database.run("DELETE FROM facts WHERE scope = ? AND key = ?", {scope, key});
    } else {
      database.run("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", {scope, key, value});
    }
  }
  database.run("COMMIT");
}

void Store::record(const HistoryEntry& entry) const {
  const Event& event = entry.event;
  auto database = Database::for_writing(path_);
  database.run("BEGIN IMMEDIATE");
  database.run("INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
               {entry.time, entry.filesystem, event.devid ? Database::Value(real(*event.devid)) : nullptr, event.kind,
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
