#include "store/undo_record.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace tierd {
namespace {
constexpr std::string_view kHeader = "tierd-undo 1";
}

TIERD_JSON(LoweredHint, devid, uuid, hint)

std::string to_text(const std::vector<LoweredHint>& hints) { return nlohmann::json(hints).dump(); }

std::vector<LoweredHint> lowered_hints_in(const std::string& text) try {
  return nlohmann::json::parse(text.empty() ? "[]" : text);
} catch (const Json::exception&) {
  throw Error("the undo record of the hints is damaged: '" + text + "'");
}

std::vector<Fence> UndoRecord::bare_fences() const {
  std::vector<Fence> bare;
  bare.reserve(fences.size());
  for (const FenceRecord& entry : fences) bare.push_back(entry.fence);
  return bare;
}

std::string UndoRecord::text() const {
  std::string lines = fmt::format("{}\nfilesystem {}\n", kHeader, filesystem_uuid);
  for (const auto& [fence, uuid] : fences) {
    lines += fmt::format("devid {} uuid {} size {} fenced {}\n", fence.devid, uuid, fence.from, fence.to);
  }
  if (balanced_chunk) lines += fmt::format("balance {}\n", *balanced_chunk);
  return lines;
}

UndoRecord UndoRecord::parse(const std::string& text) {
  const auto lines = split(trimmed(text), '\n');
  if (lines.front() != kHeader)
    throw Error("an undo record is damaged or from a newer tierd: it begins '" + lines.front() + "'");
  UndoRecord record;
  for (auto line = lines.begin() + 1; line != lines.end(); ++line) {
    const auto fields = words(*line);
    const auto damaged = [&] { return Error("an undo record is damaged at '" + *line + "'"); };
    const auto number = [&](size_t index) {
      if (const auto value = parse_number(fields[index])) return *value;
      throw damaged();
    };
    if (fields.size() == 2 && fields[0] == "filesystem") {
      record.filesystem_uuid = fields[1];
    } else if (fields.size() == 2 && fields[0] == "balance") {
      record.balanced_chunk = number(1);
    } else if (fields.size() == 8 && fields[0] == "devid" && number(5) > number(7)) {
      record.fences.push_back({{number(1), number(5), number(7)}, fields[3]});
    } else {
      throw damaged();
    }
  }
  return record;
}

}  // namespace tierd
