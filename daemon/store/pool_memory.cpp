#include "store/pool_memory.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <sstream>
#include <utility>

#include "base/text.hpp"

namespace tierd {
namespace {

std::string packed(const Binding& binding) {
  return join(std::array{binding.rule, binding.device_uuid, binding.hardware_id, name(binding.device_class)}, "\n");
}

std::optional<Binding> binding_in(const std::string& value) {
  const auto lines = split(value, '\n');
  if (lines.size() != 4) return std::nullopt;
  return Binding{lines[0], lines[1], lines[2], from_name<DeviceClass>(lines[3]).value_or(DeviceClass::unknown)};
}

// Kept as a binding whose rule is the hint and who chose it.
std::string packed(HintMemory hint) {
  hint.disk.rule = name(hint.role) + (hint.detected ? " detected" : " chosen");
  return packed(hint.disk);
}

std::optional<HintMemory> hint_in(const std::string& value) {
  auto disk = binding_in(value);
  const auto fields = words(disk ? std::exchange(disk->rule, "") : "");
  const auto role = fields.size() == 2 ? from_name<Role>(fields[0]) : std::nullopt;
  return role && disk ? std::optional(HintMemory{*role, fields[1] == "detected", *disk}) : std::nullopt;
}

std::string packed(const Baseline& baseline) {
  return join(baseline.points, " ",
              [](const LoadPoint& p) { return fmt::format("{} {} {}", p.reads, p.depth, p.latency); });
}

std::optional<Baseline> baseline_in(const std::string& value) {
  std::istringstream text(value);
  Baseline baseline;
  for (LoadPoint& point : baseline.points) text >> point.reads >> point.depth >> point.latency;
  return text ? std::optional(baseline) : std::nullopt;
}

std::string packed(const KernelFeatures& kernel) { return kernel.release + " " + join(kernel.features, " "); }

std::optional<KernelFeatures> kernel_in(const std::string& value) {
  const auto fields = words(value);
  if (fields.empty()) return std::nullopt;
  return KernelFeatures{fields.front(), {fields.begin() + 1, fields.end()}};
}

std::optional<uint64_t> number_at(const std::string& value, size_t index) {
  const auto fields = words(value);
  return index < fields.size() ? parse_number(fields[index]) : std::nullopt;
}

std::string packed(const ChosenFilesRecord& record) {
  return fmt::format("{} {}", record.generation, record.signature) +
         join(record.skipped, "", [](FileId file) { return fmt::format(" {} {}", file.subvolume, file.inode); });
}

ChosenFilesRecord chosen_files_in(const std::string& value) {
  std::istringstream text(value);
  ChosenFilesRecord record;
  text >> record.generation >> record.signature;
  for (FileId file; text >> file.subvolume >> file.inode;) record.skipped.push_back(file);
  return record;
}

// A negative time is one that is not known.
std::string packed(const Latencies& measured) {
  return fmt::format("{:.0f} {} {} {}", measured.time, measured.metadata_ms.value_or(-1),
                     measured.small_files_ms.value_or(-1), measured.large_files_ms.value_or(-1)) +
         join(measured.bases, "", [](const auto& entry) {
           const auto& [subject, basis] = entry;
           return fmt::format(" {} {} {} {}", name(subject), basis.ssd_share, basis.ssd_bytes, basis.error_ms);
         });
}

std::optional<Latencies> latencies_in(const std::string& value) {
  std::istringstream text(value);
  Latencies measured;
  text >> measured.time;
  for (auto* field : {&measured.metadata_ms, &measured.small_files_ms, &measured.large_files_ms}) {
    if (double number = 0; text >> number && number >= 0) *field = number;
  }
  if (!text) return std::nullopt;
  LatencyBasis basis;
  for (std::string word; text >> word >> basis.ssd_share >> basis.ssd_bytes >> basis.error_ms;) {
    if (const auto subject = from_name<ReadOf>(word)) measured.bases[*subject] = basis;
  }
  return measured;
}

std::string packed(const DayOfReads& day) {
  return join(day.hours, " ", [](const auto& hour) {
    return fmt::format("{} {} {}", hour.first, hour.second.from_ssds, hour.second.all);
  });
}

DayOfReads reads_in(const std::string& value) {
  std::istringstream text(value);
  DayOfReads day;
  for (uint64_t hour = 0; text >> hour;) text >> day.hours[hour].from_ssds >> day.hours[hour].all;
  return day;
}

void read_device_row(const std::string& record, const std::string& device, const std::string& value,
                     PoolMemory& memory) {
  const DevId id = parse_number(device).value_or(0);
  if (const auto binding = record == "binding" ? binding_in(value) : std::nullopt) memory.bindings[id] = *binding;
  if (const auto hint = record == "hint" ? hint_in(value) : std::nullopt) memory.hints[id] = *hint;
  if (const auto baseline = record == "baseline" ? baseline_in(value) : std::nullopt)
    memory.baselines[device] = *baseline;
  if (const auto drain = record == "drain" ? hint_in(value) : std::nullopt) memory.drains[id] = *drain;
  if (record == "alert") memory.open_alerts.insert(device);
  if (record == "errors")
    memory.errors[device] = {number_at(value, 0).value_or(0), real(number_at(value, 1).value_or(0))};
}

// Rows come in the order of their keys.
void read_pool_row(const std::string& key, const std::string& value, PoolMemory& memory) {
  const uint64_t first = number_at(value, 0).value_or(0);
  const auto second = number_at(value, 1);
  if (key == "kernel") memory.kernel = kernel_in(value);
  if (key == "kernel-before") memory.earlier_kernel = kernel_in(value);
  if (key == "hints-not-honoured") memory.hint_distrust = HintDistrust{value};
  if (key == "hints-not-honoured-at" && memory.hint_distrust) memory.hint_distrust->since = real(first);
  if (key == "converged-roles") memory.repeat_moves.settled_roles = value;
  if (key == "repeat-moves") memory.repeat_moves = {memory.repeat_moves.settled_roles, real(first), second.value_or(0)};
  if (key == "pause" && words(value).size() == 2)
    memory.pause = {first, second ? real(*second) / 1000 : std::numeric_limits<Seconds>::infinity()};
  if (key == "chosen-files") memory.chosen_files = chosen_files_in(value);
  if (key == "promoted") memory.promoted = {real(first), second.value_or(0)};
  if (key == "latency-before") memory.gain.before = latencies_in(value);
  if (key == "latency-now") memory.gain.now = latencies_in(value);
  if (key == "latency-measured-for") memory.gain_measured_for = value;
  if (key == "reads") memory.reads = reads_in(value);
  if (key == "degraded") memory.degraded = true;
  if (key == "making-room") memory.making_room = true;
  if (key == "lowered-hints") memory.lowered_hints = value;
}

}  // namespace

FactRows to_rows(const PoolMemory& memory) {
  FactRows rows;
  for (const auto& [id, binding] : memory.bindings) rows["binding/" + std::to_string(id)] = packed(binding);
  for (const auto& [id, hint] : memory.hints) rows["hint/" + std::to_string(id)] = packed(hint);
  for (const auto& [disk, baseline] : memory.baselines) rows["baseline/" + disk] = packed(baseline);
  for (const auto& [uuid, errors] : memory.errors)
    rows["errors/" + uuid] = fmt::format("{} {:.0f}", errors.count, errors.since);
  if (memory.kernel) rows["kernel"] = packed(*memory.kernel);
  if (memory.earlier_kernel) rows["kernel-before"] = packed(*memory.earlier_kernel);
  if (const auto& distrust = memory.hint_distrust) {
    rows["hints-not-honoured"] = distrust->kernel_build;
    if (distrust->since) rows["hints-not-honoured-at"] = decimal(*distrust->since, 0);
  }
  const RepeatMoves& repeats = memory.repeat_moves;
  if (!repeats.settled_roles.empty()) rows["converged-roles"] = repeats.settled_roles;
  if (repeats.moved > 0) rows["repeat-moves"] = fmt::format("{:.0f} {}", repeats.day_began, repeats.moved);
  if (const auto& pause = memory.pause)
    rows["pause"] =
        std::to_string(pause->order) + " " + (std::isinf(pause->until) ? "resumed" : decimal(pause->until * 1000, 0));
  if (memory.chosen_files.generation > 0) rows["chosen-files"] = packed(memory.chosen_files);
  if (memory.promoted.bytes > 0)
    rows["promoted"] = fmt::format("{:.0f} {}", memory.promoted.day_began, memory.promoted.bytes);
  if (memory.gain.before) rows["latency-before"] = packed(*memory.gain.before);
  if (memory.gain.now) rows["latency-now"] = packed(*memory.gain.now);
  if (!memory.gain_measured_for.empty()) rows["latency-measured-for"] = memory.gain_measured_for;
  if (!memory.reads.hours.empty()) rows["reads"] = packed(memory.reads);
  for (const auto& [id, drain] : memory.drains) rows["drain/" + std::to_string(id)] = packed(drain);
  for (const std::string& alert : memory.open_alerts) rows["alert/" + alert] = "open";
  if (memory.degraded) rows["degraded"] = "yes";
  if (memory.making_room) rows["making-room"] = "yes";
  if (!memory.lowered_hints.empty()) rows["lowered-hints"] = memory.lowered_hints;
  return rows;
}

PoolMemory memory_from(const FactRows& rows) {
  PoolMemory memory;
  for (const auto& [key, value] : rows) {
    if (const size_t slash = key.find('/'); slash != std::string::npos) {
      read_device_row(key.substr(0, slash), key.substr(slash + 1), value, memory);
    } else {
      read_pool_row(key, value, memory);
    }
  }
  return memory;
}

}  // namespace tierd
