#include "report/status_json.hpp"

#include <type_traits>

namespace tierd {
namespace {

// Text that is null where it is empty.
struct Nullable {
  std::string& text;
};

// Each list gives a struct's fields by their public names, for writing and for reading.
void for_each_field(SsdSpace& value, auto field) {
  field("metadata_bytes", value.metadata);
  field("metadata_room_bytes", value.metadata_reserved);
  field("small_data_bytes", value.small_data);
  field("fast_data_bytes", value.fast_data);
  field("hot_data_bytes", value.hot_data);
  field("write_room_bytes", value.write_room);
  field("other_data_bytes", value.other_data);
  field("free_bytes", value.free);
}

void for_each_field(ClaimsStatus& value, auto field) {
  field("metadata_room_bytes", value.metadata_reserved);
  field("budget_bytes", value.budget);
  field("small", value.small);
  field("small_data_bytes", value.small_data);
  field("small_on_ssds_bytes", value.small_on_ssds);
  field("small_left_bytes", value.small_left);
  field("fast_on_ssds_bytes", value.fast_on_ssds);
  field("fast_left_bytes", value.fast_left);
  field("hot", value.hot);
  field("hot_on_ssds_bytes", value.hot_on_ssds);
  field("hot_left_bytes", value.hot_left);
  field("promoted_today_bytes", value.promoted_today);
  field("writes", value.writes);
  field("write_room_bytes", value.write_room);
  field("write_room_ready_bytes", value.write_room_ready);
  field("to_drain_bytes", value.to_drain);
  field("hdd_gaps_bytes", value.gaps);
  field("hdd_gaps_held_bytes", value.gaps_held);
  field("landed_share", value.landed_share);
}

void for_each_field(ProgressStatus& value, auto field) {
  field("moved_bytes", value.moved);
  field("left_bytes", value.left);
  field("seconds_left", value.time_left);
}

void for_each_field(DeviceStatus& value, auto field) {
  field("devid", value.id);
  field("path", Nullable{value.path});
  field("class", value.device_class);
  field("class_evidence", value.class_evidence);
  field("role", value.role);
  field("role_source", value.role_source);
  field("hint", value.hint);
  field("model", Nullable{value.model});
  field("serial", Nullable{value.serial});
  field("size_bytes", value.size);
  field("unallocated_bytes", value.unallocated);
  field("data_bytes", value.data);
  field("metadata_bytes", value.metadata);
  field("ssd_space", value.ssd_space);
  field("wear", value.wear);
  field("health", value.health);
  field("health_reason", value.health_reason);
  field("error_count", value.error_count);
  field("new_errors", value.new_errors);
  field("steering", Nullable{value.steering});
  field("read_latency_ms", value.read_latency_ms);
  field("baseline_latency_ms", value.baseline_latency_ms);
  field("reads_per_second", value.reads_per_second);
  field("read_share", value.read_share);
  field("read_stats", value.read_stats);
}

void for_each_field(KernelStatus& value, auto field) {
  field("release", value.release);
  field("hints", value.hints);
  field("hints_honoured", value.hints_honoured);
  field("other_hint_file", value.other_hint_file);
  field("read_policies", value.read_policies);
}

void for_each_field(Profiles& value, auto field) {
  field("data", value.data);
  field("metadata", value.metadata);
}

void for_each_field(ReadPolicyStatus& value, auto field) {
  field("current", value.current);
  field("reason", value.reason);
  field("mode", value.mode);
  field("switches", value.switches);
}

void for_each_field(Blocker& value, auto field) {
  field("code", value.code);
  field("reason", value.reason);
  field("remedy", value.remedy);
}

void for_each_field(PlacementStatus& value, auto field) {
  field("state", value.state);
  field("reason", value.reason);
  field("remedy", Nullable{value.remedy});
  field("state_age_seconds", value.state_age);
  field("waiting_for", value.waiting_for);
  field("waiting_until", value.waiting_until);
  field("full", value.is_full);
  field("misplaced_metadata_bytes", value.misplaced_metadata);
  field("misplaced_data_bytes", value.misplaced_data);
  field("misplaced_file_bytes", value.misplaced_files);
  field("progress", value.progress);
  field("shortfall_bytes", value.shortfall);
  field("blockers", value.blockers);
}

void for_each_field(Latencies& value, auto field) {
  field("time", value.time);
  field("metadata_ms", value.metadata_ms);
  field("small_files_ms", value.small_files_ms);
  field("large_files_ms", value.large_files_ms);
}

void for_each_field(Gain& value, auto field) {
  field("before", value.before);
  field("now", value.now);
  field("moved", value.moved);
  field("gained", value.gained);
}

void for_each_field(RoomStatus& value, auto field) {
  field("free_for_data_bytes", value.free_for_data);
  field("free_for_metadata_bytes", value.free_for_metadata);
  field("strict_roles", value.strict_roles);
  field("ssd_headroom_bytes", value.ssd_headroom);
  field("metadata_copies", value.fast_copies.of);
  field("fast_metadata_copies", value.fast_copies.fewest);
  field("slow_metadata_read_share", value.fast_copies.slow_share);
}

void for_each_field(Fence& value, auto field) {
  field("devid", value.devid);
  field("from_bytes", value.from);
  field("to_bytes", value.to);
}

void for_each_field(Advice& value, auto field) {
  field("code", value.code);
  field("message", value.message);
  field("remedy", value.remedy);
  field("urgent", value.urgent);
}

void for_each_field(PoolStatus& value, auto field) {
  field("uuid", value.uuid);
  field("label", value.label);
  field("mount", value.mount);
  field("managed", value.managed);
  field("kernel", value.kernel);
  field("profiles", value.profiles);
  field("free_bytes", value.free);
  field("read_policy", value.read_policy);
  field("placement", value.placement);
  field("degraded", value.degraded);
  field("interrupted_move", value.interrupted_move);
  field("paused", value.paused);
  field("paused_until", value.paused_until);
  field("fences", value.fences);
  field("fence_alarm", Nullable{value.fence_alarm});
  field("standing_fence", value.standing_fence);
  field("moved_bytes", value.moved);
  field("latency", value.latency);
  field("ssd_read_share", value.ssd_read_share);
  field("room", value.room);
  field("claims", value.claims);
  field("advice", value.advice);
  field("acknowledged", value.acknowledged);
  field("warnings", value.warnings);
  field("devices", value.devices);
}

void for_each_field(AbsentPool& value, auto field) {
  field("match", value.match);
  field("reason", value.reason);
  field("acknowledged", value.acknowledged);
}

void for_each_field(DaemonStatus& value, auto field) {
  field("running", value.running);
  field("pid", value.pid);
  field("dry_run", value.dry_run);
  field("config_file", value.config_file);
  field("config_digest", value.config_digest);
  field("hook_failures", value.hook_failures);
  field("metrics_failure", Nullable{value.metrics_failure});
}

void for_each_field(Status& value, auto field) {
  field("daemon", value.daemon);
  field("absent", value.absent);
  field("filesystems", value.filesystems);
}

void for_each_field(Problem& value, auto field) {
  field("level", value.level);
  field("code", value.code);
  field("acknowledged", value.acknowledged);
  field("uuid", Nullable{value.uuid});
  field("message", value.message);
  field("remedy", Nullable{value.remedy});
}

template <class Value, template <class...> class Template>
constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
constexpr bool kIs<Template<Arguments...>, Template> = true;

template <class Value>
constexpr bool kIsPlain = std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>;

template <class Value>
Json written(const Value& value) {
  if constexpr (kIsPlain<Value>) {
    return value;
  } else if constexpr (std::is_same_v<Value, Nullable>) {
    return or_null(value.text);
  } else if constexpr (std::is_enum_v<Value>) {
    return name(value);
  } else if constexpr (kIs<Value, std::optional>) {
    return value ? written(*value) : Json();
  } else if constexpr (kIs<Value, std::vector>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(written(item));
    return list;
  } else if constexpr (kIs<Value, std::map>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = written(item);
    return object;
  } else {
    Json object = Json::object();
    // One list serves both directions, and here nothing is changed through it.
    for_each_field(const_cast<Value&>(value),
                   [&](const char* key, const auto& field) { object[key] = written(field); });
    if constexpr (std::is_same_v<Value, PlacementStatus>) {
      if (value.progress && !is_under_way(value.state, value.waiting_for)) object["progress"]["seconds_left"] = nullptr;
    }
    return object;
  }
}

template <class Value>
void read_into(Value& value, const Json& json) {
  if (json.is_null()) return;
  if constexpr (kIsPlain<Value>) {
    value = json.get<Value>();
  } else if constexpr (std::is_same_v<Value, Nullable>) {
    value.text = json.get<std::string>();
  } else if constexpr (std::is_enum_v<Value>) {
    value = from_name<Value>(text_of(json)).value_or(value);
  } else if constexpr (kIs<Value, std::optional>) {
    read_into(value.emplace(), json);
  } else if constexpr (kIs<Value, std::vector>) {
    for (const Json& item : json) read_into(value.emplace_back(), item);
  } else if constexpr (kIs<Value, std::map>) {
    for (const auto& item : json.items()) read_into(value[item.key()], item.value());
  } else {
    for_each_field(value, [&](const char* key, auto&& field) {
      if (json.contains(key)) read_into(field, json[key]);
    });
  }
}

}  // namespace

Json pool_json(const PoolStatus& pool) { return written(pool); }

Json placement_json(const PlacementStatus& placement) { return written(placement); }

Json gain_json(const Gain& gain) { return written(gain); }
Json fences_json(const std::vector<Fence>& fences) { return written(fences); }

Json absent_json(const std::vector<AbsentPool>& absent) { return written(absent); }

Json status_json(const Status& status, const std::vector<Problem>& problems) {
  return {{"schema", kJsonSchema},
          {"daemon", status.daemon.running ? written(status.daemon) : Json{{"running", false}}},
          {"filesystems", written(status.filesystems)},
          {"absent", written(status.absent)},
          {"ok", all_is_well(problems)},
          {"problems", written(problems)}};
}

Json daemon_answer(const Status& status) {
  Json answer = written(status);
  for (size_t index = 0; index < status.filesystems.size(); ++index)
    answer["filesystems"][index]["fingerprint"] = status.filesystems[index].fingerprint;
  return answer;
}

Status status_in(const Json& answer) {
  Status status;
  read_into(status, answer);
  for (size_t index = 0; index < status.filesystems.size(); ++index)
    status.filesystems[index].fingerprint = answer["filesystems"][index].value("fingerprint", "");
  return status;
}

}  // namespace tierd
