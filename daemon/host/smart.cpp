#include "host/smart.hpp"

#include <future>
#include <thread>

#include "base/child.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace tierd {
namespace {

constexpr Seconds kPatience = 5;

std::optional<std::string> find_smartctl() {
  const char* path = getenv("PATH");
  for (const std::string& folder : split(std::string(path == nullptr ? "" : path) + ":/usr/sbin:/sbin", ':')) {
    if (folder.starts_with('/') && access((folder + "/smartctl").c_str(), X_OK) == 0) return folder + "/smartctl";
  }
  return std::nullopt;
}

}  // namespace

SmartFigures parse_smart(const std::string& json) {
  const Json report = Json::parse(json, nullptr, false);
  SmartFigures figures;
  const auto take = [&](const std::string& key, const Json& from, const char* pointer) {
    const Json::json_pointer place(pointer);
    if (!from.is_object() || !from.contains(place)) return;
    if (from[place].is_number()) figures[key] = from[place];
    if (from[place].is_boolean()) figures[key] = from[place] ? 1 : 0;
  };
  take("passed", report, "/smart_status/passed");
  take("temperature_celsius", report, "/temperature/current");
  take("power_on_hours", report, "/power_on_time/hours");
  take("media_errors", report, "/nvme_smart_health_information_log/media_errors");
  take("percentage_used", report, "/nvme_smart_health_information_log/percentage_used");
  take("percentage_used", report, "/endurance_used/current_percent");
  take("grown_defects", report, "/scsi_grown_defect_list");
  const Json::json_pointer table("/ata_smart_attributes/table");
  if (!report.is_object() || !report.contains(table)) return figures;
  for (const Json& row : report[table]) {
    // Makers number it as they like, and count it down from 100.
    for (const char* life :
         {"Wear_Leveling_Count", "SSD_Life_Left", "Media_Wearout_Indicator", "Percent_Lifetime_Remain"}) {
      if (row.is_object() && row.value("name", Json()) == life && row.value("value", Json()).is_number())
        figures.try_emplace("percentage_used", std::max(0.0, 100 - row["value"].get<double>()));
    }
    for (const auto& [id, key] : {std::pair(5, "reallocated_sectors"),
                                  {197, "pending_sectors"},
                                  {198, "uncorrectable_sectors"},
                                  {199, "cable_errors"}}) {
      if (row.is_object() && row.value("id", Json()) == id) take(key, row, "/raw/value");
    }
  }
  return figures;
}

SmartFigures read_smart(const std::string& disk_name) {
  const auto program = find_smartctl();
  if (!program) return {};
  std::packaged_task<std::string()> task(
      [command = std::vector<std::string>{*program, "--json", "--nocheck=standby", "-H", "-A", "/dev/" + disk_name}] {
        // Its exit code is a set of findings, and no reason to ignore them.
        return run_program(command, "", kPatience, [] { return false; }).output;
      });
  auto output = task.get_future();
  std::thread(std::move(task)).detach();
  return output.wait_for(std::chrono::duration<double>(kPatience)) == std::future_status::ready
             ? parse_smart(output.get())
             : SmartFigures{};
}

}  // namespace tierd
