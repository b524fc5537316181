#include "store/database.hpp"

#include <sqlite3.h>

#include <array>

#include "base/error.hpp"
#include "base/files.hpp"

namespace tierd {
namespace {

// Entry N takes the schema from version N to N + 1. Released entries never change.
constexpr std::array kMigrations{R"(
  CREATE TABLE undo (filesystem TEXT PRIMARY KEY, record TEXT NOT NULL);
  CREATE TABLE facts (scope TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (scope, key));
  CREATE TABLE history (id INTEGER PRIMARY KEY, time REAL NOT NULL, filesystem TEXT NOT NULL, devid INTEGER,
    kind TEXT NOT NULL, reason TEXT NOT NULL, severity TEXT NOT NULL, message TEXT NOT NULL, numbers TEXT NOT NULL);
  CREATE INDEX history_by_time ON history (time);
)",
                                 R"(
CREATE TABLE heat (filesystem TEXT NOT NULL, subvolume INTEGER, inode INTEGER, region INTEGER, reads REAL, seeks REAL,
  rereads REAL, last_read REAL, promoted INTEGER, as_of REAL, PRIMARY KEY (filesystem, subvolume, inode, region));
)"};
constexpr int kVersion = kMigrations.size();
constexpr int kBusyTimeoutMs = 10'000;

}  // namespace

Database::Database(std::string path, int flags) : path_(std::move(path)) {
  sqlite3* raw = nullptr;
  const int result = sqlite3_open_v2(path_.c_str(), &raw, flags, nullptr);
  connection_.reset(raw, sqlite3_close);
  if (result != SQLITE_OK) fail();
  sqlite3_busy_timeout(raw, kBusyTimeoutMs);
}

Database Database::for_writing(const std::string& path) {
  make_directories(parent_of(path));
  Database database(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  if (database.checked_version() == kVersion) return database;
  database.run("BEGIN IMMEDIATE");
  for (int version = database.checked_version(); version < kVersion; ++version) {
    if (sqlite3_exec(database.connection_.get(), kMigrations.at(version), nullptr, nullptr, nullptr) != SQLITE_OK)
      database.fail();
  }
  database.run("PRAGMA user_version = " + std::to_string(kVersion));
  database.run("COMMIT");
  return database;
}

std::optional<Database> Database::for_reading(const std::string& path) {
  if (!exists(path) && (errno == ENOENT || errno == ENOTDIR || errno == EACCES)) return std::nullopt;
  // Writable where allowed, since only then can SQLite roll back what a killed writer left.
  Database database(path, SQLITE_OPEN_READWRITE);
  return database.checked_version() == 0 ? std::nullopt : std::optional(database);
}

int Database::checked_version() {
  const int version = std::stoi(run("PRAGMA user_version").at(0).at(0));
  if (version > kVersion || version < 0) {
    throw Error("the database " + path_ + " is from a newer tierd (schema " + std::to_string(version) + ", not " +
                std::to_string(kVersion) + "); upgrade tierd, or move the file away");
  }
  return version;
}

std::vector<Database::Row> Database::run(const std::string& sql, const std::vector<Value>& values) {
  sqlite3_stmt* raw = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &raw, nullptr) != SQLITE_OK) fail();
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement(raw, sqlite3_finalize);
  int position = 0;
  for (const Value& value : values) {
    ++position;
    if (const auto* number = std::get_if<double>(&value)) sqlite3_bind_double(raw, position, *number);
    if (const auto* text = std::get_if<std::string>(&value)) {
      sqlite3_bind_text(raw, position, text->data(), static_cast<int>(text->size()), nullptr);
    }
  }
  std::vector<Row> rows;
  for (int result = sqlite3_step(raw); result != SQLITE_DONE; result = sqlite3_step(raw)) {
    if (result != SQLITE_ROW) fail();
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(raw); ++column) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(raw, column));
      row.emplace_back(text == nullptr ? "" : text);
    }
  }
  return rows;
}

void Database::fail() const {
  const int code = sqlite3_errcode(connection_.get());
  std::string remedy;
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) remedy = "; move the file away, and tierd starts a new one";
  if (code == SQLITE_FULL) remedy = "; free some space there";
  throw Error("cannot use the database " + path_ + ": " + sqlite3_errmsg(connection_.get()) + remedy);
}

}  // namespace tierd
