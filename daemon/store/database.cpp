#include "store/database.hpp"

#include <sqlite3.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "store/migrations.hpp"

namespace tierd {
namespace {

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
  if (database.checked_version() != kVersion) database.migrate();
  return database;
}

std::optional<Database> Database::for_reading(const std::string& path) {
  if (!exists(path) && (errno == ENOENT || errno == ENOTDIR || errno == EACCES)) return std::nullopt;
  // Writable where allowed, since only then can SQLite roll back what a killed writer left.
  Database database(path, SQLITE_OPEN_READWRITE);
  const int version = database.checked_version();
  if (version == 0) return std::nullopt;
  if (version == kVersion) return database;
  Database copy(":memory:", SQLITE_OPEN_READWRITE);
  sqlite3_backup* backup = sqlite3_backup_init(copy.connection_.get(), "main", database.connection_.get(), "main");
  sqlite3_backup_step(backup, -1);
  copy.path_ = path;
  if (sqlite3_backup_finish(backup) != SQLITE_OK) copy.fail();
  copy.migrate();
  return copy;
}

void Database::migrate() {
  run("BEGIN IMMEDIATE");
  for (int version = checked_version(); version < kVersion; ++version) {
    if (sqlite3_exec(connection_.get(), kMigrations.at(version), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
  }
  run("PRAGMA user_version = " + std::to_string(kVersion));
  run("COMMIT");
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
    if (const auto* whole = std::get_if<uint64_t>(&value))
      sqlite3_bind_int64(raw, position, static_cast<int64_t>(*whole));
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
