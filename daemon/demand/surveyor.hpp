// Reads a pool, polls the sources of demand, and settles the claims. The sources remember between surveys.
#pragma once

#include "demand/file_context.hpp"

namespace tierd {

class Surveyor {
 public:
  explicit Surveyor(
      Store store, FileMode mode = FileMode::none, std::function<bool()> stopping = [] { return false; },
      std::optional<FileCommand> command = std::nullopt);

  Survey take(const Pool& pool, const ReadOptions& options = {});

  FileContext files;

 private:
  void poll_sources(Survey& survey, const Poll& poll);
  void settle(Survey& survey, const ReadOptions& options);

  std::vector<std::unique_ptr<DemandSource>> sources_;
  Census census_;
};

// With no look at the files.
inline Survey take_survey(const Pool& pool, const Store& store, const ReadOptions& options = {}) {
  return Surveyor(store).take(pool, options);
}

}  // namespace tierd
