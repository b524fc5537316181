#include "levers/fence_marker.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "host/lock.hpp"

namespace tierd {
namespace {

std::string marker_path(const std::string& uuid) { return std::string(kLockFolder) + "/" + uuid + ".fence"; }

}  // namespace

std::optional<std::string> FenceMarker::alarm(Seconds now) const {
  if (!trapped_by.empty()) {
    return "a " + trapped_by + " began while tierd had devices shrunk, and they cannot grow back until it ends";
  }
  if (due && now > *due) return "tierd has had devices shrunk for longer than its step should take";
  return std::nullopt;
}

Event fence_alarm_event(const std::string& alarm) { return {"fence", "trapped", alarm, Severity::warning}; }

Event fence_lifted_event() { return as_all_clear({"fence", "lifted", "every device has its size back"}); }

void write_fence_marker(const FenceMarker& marker) try {
  const Json fields{{"record", marker.record.text()}, {"due", or_null(marker.due)}, {"trapped_by", marker.trapped_by}};
  replace_file(marker_path(marker.record.filesystem_uuid), json_text(fields));
} catch (const Error&) {
  // `status` still finds the undo record, should the fence be left.
}

void remove_fence_marker(const std::string& uuid) { unlink(marker_path(uuid).c_str()); }

std::optional<FenceMarker> read_fence_marker(const std::string& uuid) {
  const auto text = read_file(marker_path(uuid));
  if (!text) return std::nullopt;
  const Json fields = Json::parse(*text);
  return FenceMarker{UndoRecord::parse(fields.at("record")), fields.at("due").get<std::optional<Seconds>>(),
                     fields.at("trapped_by")};
}

}  // namespace tierd
