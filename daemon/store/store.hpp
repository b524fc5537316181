// What tierd remembers. Each call opens the database anew, so that it never keeps a mount busy.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "policies/event.hpp"
#include "policies/units.hpp"

namespace tierd {

using Facts = std::map<std::string, std::string>;

// Empty if it is not known.
inline std::string fact(const Facts& facts, const std::string& key) {
  const auto found = facts.find(key);
  return found == facts.end() ? "" : found->second;
}

struct HistoryEntry {
  Seconds time = 0;
  std::string filesystem;
  Event event;
};

class Store {
 public:
  explicit Store(const std::string& state_dir) : path_(state_dir + "/tierd.db") {}

  std::map<std::string, std::string> undo_records() const;  // by filesystem
  void save_undo(const std::string& filesystem, const std::string& record) const;
  void drop_undo(const std::string& filesystem) const;

  // A scope is a filesystem's UUID, or another word for what belongs to none. An empty value forgets the fact.
  Facts facts(const std::string& scope) const;
  std::vector<Facts> facts_in(const std::vector<std::string>& scopes) const;  // of each, with one opening
  Facts in_every_scope(const std::string& key) const;                         // by scope
  void remember(const std::string& scope, const Facts& changes) const;

  void record(const HistoryEntry& entry) const;
  std::vector<HistoryEntry> history(const std::optional<std::string>& filesystem, Seconds since) const;

 private:
  std::string path_;
};

}  // namespace tierd
