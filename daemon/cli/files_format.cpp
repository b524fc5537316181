#include "cli/files_format.hpp"

namespace tierd {
namespace {

constexpr size_t kSkippedShown = 20;

struct Costs : RewriteCosts {
  Bytes to_write;
};

// Of the chosen files. Where only a part of them fits, that part is taken to be like the whole.
Costs costs_of(const Survey& survey) {
  const FileWork& work = survey.files;
  const Bytes left = survey.claims[Claim::fast].left;
  const auto part = [&](Bytes whole) {
    if (work.obstacle) return Bytes{0};
    return left == 0 ? whole : share_of(whole, 1 - real(left) / real(survey.claims[Claim::fast].wanted()));
  };
  return {{part(work.costs.held_by_snapshots), part(work.costs.backup_growth), part(work.costs.unpacked)},
          part(work.to_write)};
}

// Of the chosen files, and of other data.
std::pair<Bytes, Bytes> relocation_of(const Survey& survey) {
  const FileClaim& claim = survey.claims[Claim::fast];
  std::pair<Bytes, Bytes> bytes(claim.relocating, claim.passengers);
  if (!survey.layout) return bytes;
  for (const Chunk& chunk : survey.layout->chunks) {
    if (!chunk.worth.is_demoted) continue;
    const Bytes own = std::min(chunk.used, chunk.worth.named);
    bytes = {bytes.first + own, bytes.second + chunk.used - own};
  }
  return bytes;
}

}  // namespace

std::string relocation_text(const Survey& survey) {
  const auto [named, passengers] = relocation_of(survey);
  if (named == 0) return "";
  return size_text(named) +
         " of the files moves with its chunks, since a copy would cost space or is not allowed. That adds no space, "
         "and "
         "no backup grows. " +
         (passengers > 0 ? size_text(passengers) + " of other data moves along." : "Nothing else moves along.");
}

std::string file_costs_text(const Survey& survey) {
  const Costs costs = costs_of(survey);
  if (costs.to_write == 0) return "";
  std::string text = size_text(costs.to_write) + " will be written for " + counted(survey.files.files, "file") + ". ";
  if (costs.unpacked + costs.held_by_snapshots > 0)
    text += "They are copied at a cost, since their chunks cannot move whole. ";
  if (costs.unpacked > 0)
    text += "Compressed data is unpacked, and takes " + size_text(costs.unpacked) + " more until it is demoted. ";
  if (costs.held_by_snapshots == 0) return text + "No snapshot holds the old copies, so no incremental backup grows.";
  return text + "Snapshots will hold on to " + size_text(costs.held_by_snapshots) +
         " of old copies until they are deleted, and the next incremental backup will grow by " +
         size_text(costs.backup_growth) + ".";
}

std::vector<std::string> skipped_lines(const std::vector<SkippedFile>& skipped) {
  std::vector<std::string> lines;
  for (const SkippedFile& file : skipped) {
    if (lines.size() == kSkippedShown) {
      lines.push_back("and " + std::to_string(skipped.size() - kSkippedShown) + " more are skipped (see --json)");
      break;
    }
    lines.push_back("skipped " + file.path + (is_passing(file.hindrance) ? " for now: " : ": ") + file.why);
  }
  return lines;
}

Json files_report(const Survey& survey, const std::vector<SkippedFile>& skipped) {
  Json list = Json::array();
  for (const SkippedFile& file : skipped)
    list.push_back({{"path", file.path}, {"code", name(file.hindrance)}, {"reason", file.why}});
  const Costs costs = costs_of(survey);
  return {{"files", survey.files.files},
          {"write_bytes", costs.to_write},
          {"relocated_bytes", relocation_of(survey).first},
          {"moved_along_bytes", relocation_of(survey).second},
          {"snapshot_held_bytes", costs.held_by_snapshots},
          {"backup_growth_bytes", costs.backup_growth},
          {"unpacked_bytes", costs.unpacked},
          {"left_bytes", survey.claims[Claim::fast].left},
          {"refused_bytes", survey.files.refused},
          {"skipped", list}};
}

}  // namespace tierd
