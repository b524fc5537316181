// What tierd remembers. Each call opens the database anew, so that it never keeps a mount busy.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "policies/core/event.hpp"
#include "policies/files/heat.hpp"
#include "store/pool_memory.hpp"

namespace tierd {

struct HistoryEntry {
  Seconds time = 0;
  std::string filesystem;
  Event event;
};

class Store : public MemoryWriter {
 public:
  explicit Store(const std::string& state_dir) : path_(state_dir + "/tierd.db") {}

  std::map<std::string, std::string> undo_records() const;  // by filesystem
  void save_undo(const std::string& filesystem, const std::string& record) const;
  void drop_undo(const std::string& filesystem) const;

  // A scope is a filesystem's UUID, or a word for what belongs to none.
  PoolMemory memory(const std::string& scope) const;
  std::map<std::string, PoolMemory> memories() const;  // by scope
  void save(const std::string& scope, const PoolMemory& before, const PoolMemory& after) const override;

  // The listed paths that have been seen to be mount points, with the UUID that was mounted there.
  std::map<std::string, std::string> mount_points() const;
  void add_mount_points(const std::map<std::string, std::string>& points) const;

  HeatTable heat(const std::string& filesystem) const;
  void save_heat(const std::string& filesystem, const HeatTable& table) const;

  void record(const HistoryEntry& entry) const;
  std::vector<HistoryEntry> history(const std::optional<std::string>& filesystem, Seconds since) const;

 private:
  FactRows rows_of(const std::string& scope) const;
  void write_rows(const std::string& scope, const FactRows& before, const FactRows& after) const;

  std::string path_;
};

}  // namespace tierd
