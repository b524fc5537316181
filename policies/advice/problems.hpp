// Reads a status for what needs its owner's attention, how badly, and what to do about it.
#pragma once

#include <functional>

#include "policies/advice/pool_status.hpp"

namespace tierd {

// Worst first. A notice is worth a line, but all is still well.
enum class Level { critical, warning, notice };
constexpr auto names_of(Level) { return std::array{"critical", "warning", "notice"}; }

struct Problem {
  Level level = Level::notice;
  std::string code;
  bool acknowledged = false;
  std::string uuid;
  std::string message;
  std::string remedy;
  Level level_for_monitors = level;  // in `check`
};

// Words the end of a pause, which takes the local time zone.
using PauseWording = std::function<std::string(std::optional<Seconds> until)>;

std::vector<Problem> find_problems(const Status& status, const PauseWording& pause_wording);  // worst first
bool all_is_well(const std::vector<Problem>& problems);
// Then a lack of problems proves little. Only root or the daemon can see a placement.
bool has_unseen_placement(const Status& status);

}  // namespace tierd
