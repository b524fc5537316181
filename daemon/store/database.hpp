// A connection to the SQLite file, with its schema checked.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

struct sqlite3;

namespace tierd {

class Database {
 public:
  using Value = std::variant<std::nullptr_t, uint64_t, double, std::string>;
  using Row = std::vector<std::string>;

  static Database for_writing(const std::string& path);
  // Creates nothing. Empty if there is no database yet. Of an older schema it gives a migrated copy.
  static std::optional<Database> for_reading(const std::string& path);

  std::vector<Row> run(const std::string& sql, const std::vector<Value>& values = {});

 private:
  Database(std::string path, int flags);
  int checked_version();
  void migrate();
  [[noreturn]] void fail() const;

  std::string path_;
  std::shared_ptr<sqlite3> connection_;
};

}  // namespace tierd
