// What is to happen to files, for people and as JSON. It names them, so only root may see it.
#pragma once

#include "base/json.hpp"
#include "demand/surveyor.hpp"

namespace tierd {

// What the copies will cost. Empty if none are to be made.
std::string relocation_text(const Survey& survey);
std::string file_costs_text(const Survey& survey);
std::vector<std::string> skipped_lines(const std::vector<SkippedFile>& skipped);
Json files_report(const Survey& survey, const std::vector<SkippedFile>& skipped);

}  // namespace tierd
