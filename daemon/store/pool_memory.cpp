#include "store/pool_memory.hpp"

#include <limits>

#include "base/json.hpp"
#include "base/text.hpp"

namespace tierd {

// The fields are a stored format: a renamed one needs a migration.
TIERD_JSON(Binding, rule, device_uuid, hardware_id, device_class)
TIERD_JSON(HintMemory, role, detected, disk)
TIERD_JSON(LoadPoint, reads, depth, latency)
TIERD_JSON(Baseline, points)
TIERD_JSON(ErrorSighting, count, since)
TIERD_JSON(KernelFeatures, release, features)
TIERD_JSON(RepeatMoves, day_began, moved)
TIERD_JSON(FileId, subvolume, inode)
TIERD_JSON(ChosenFilesRecord, signature, generation, skipped)
TIERD_JSON(DailyWrites, day_began, bytes)
TIERD_JSON(LatencyBasis, ssd_share, ssd_bytes, error_ms)
TIERD_JSON(Latencies, time, metadata_ms, small_files_ms, large_files_ms, bases)
TIERD_JSON(ServedReads, from_ssds, all)
TIERD_JSON(DayOfReads, hours)

// JSON has null for infinity.
inline void to_json(nlohmann::json& json, const PauseRecord& pause) { json = {pause.order, pause.until}; }
inline void from_json(const nlohmann::json& json, PauseRecord& pause) {
  pause = {json.at(0), json.at(1).get<std::optional<Seconds>>().value_or(std::numeric_limits<Seconds>::infinity())};
}

namespace {

constexpr const char* kDistrusted = "hints-not-honoured";
constexpr const char* kDistrustedSince = "hints-not-honoured-at";

// What two processes may change at once has rows of its own, and so has each entry of a map.
void each_record(auto& memory, auto visit) {
  visit("binding", memory.bindings);
  visit("hint", memory.hints);
  visit("baseline", memory.baselines);
  visit("errors", memory.errors);
  visit("drain", memory.drains);
  visit("kernel", memory.kernel);
  visit("kernel-before", memory.earlier_kernel);
  visit("converged-roles", memory.repeat_moves.settled_roles);
  visit("repeat-moves", memory.repeat_moves);
  visit("pause", memory.pause);
  visit("degraded", memory.degraded);
  visit("making-room", memory.evicting);
  visit("lowered-hints", memory.lowered_hints);
  visit("chosen-files", memory.chosen_files);
  visit("chosen-chunk", memory.chosen_chunks);
  visit("promoted-chunk", memory.promoted_chunks);
  visit("live-until", memory.live_until);
  visit("promoted", memory.promoted);
  visit("landed", memory.landed);
  visit("latency-before", memory.gain.before);
  visit("latency-now", memory.gain.now);
  visit("latency-measured-for", memory.gain_measured_for);
  visit("reads", memory.reads);
}

// Text is stored as it is, and all else as JSON.
std::string encoded(const std::string& text) { return text; }
std::string encoded(const auto& value) { return json_text(nlohmann::json(value)); }
void decode(const std::string& text, std::string& value) { value = text; }
void decode(const std::string& text, DevId& value) { value = parse_number(text).value_or(0); }
void decode(const std::string& text, auto& value) { nlohmann::json::parse(text).get_to(value); }

template <class Value>
void add_rows(FactRows& rows, const std::string& key, const Value& value) {
  if (encoded(value) != encoded(Value{})) rows[key] = encoded(value);
}
template <class Key, class Value>
void add_rows(FactRows& rows, const std::string& key, const std::map<Key, Value>& entries) {
  for (const auto& [part, value] : entries) rows[key + "/" + encoded(part)] = encoded(value);
}

void read_row(const std::string& /*part*/, const std::string& text, auto& value) {
  auto whole = value;
  decode(text, whole);
  value = whole;
}
template <class Key, class Value>
void read_row(const std::string& part, const std::string& text, std::map<Key, Value>& entries) {
  std::pair<Key, Value> entry;
  decode(part, entry.first);
  decode(text, entry.second);
  entries.insert(entry);
}

}  // namespace

FactRows to_rows(const PoolMemory& memory) {
  FactRows rows;
  each_record(memory, [&](const char* key, const auto& value) { add_rows(rows, key, value); });
  for (const std::string& alert : memory.open_alerts) rows["alert/" + alert] = "open";
  if (const auto& distrust = memory.hint_distrust) {
    rows[kDistrusted] = distrust->kernel_build;
    add_rows(rows, kDistrustedSince, distrust->since);
  }
  return rows;
}

PoolMemory memory_from(const FactRows& rows) {
  PoolMemory memory;
  for (const auto& row : rows) {
    const size_t slash = row.first.find('/');
    const std::string record = row.first.substr(0, slash);
    const std::string part = slash == std::string::npos ? "" : row.first.substr(slash + 1);
    const auto read = [&](const char* key, auto& value) {
      try {
        if (record == key) read_row(part, row.second, value);
      } catch (const nlohmann::json::exception&) {
        // It counts as absent.
      }
    };
    each_record(memory, read);
    if (record == "alert") memory.open_alerts.insert(part);
    if (record == kDistrusted) memory.hint_distrust = HintDistrust{row.second};
    if (memory.hint_distrust) read(kDistrustedSince, memory.hint_distrust->since);
  }
  return memory;
}

}  // namespace tierd
