// `tierd measure`.
#include "cli/each_pool.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "demand/surveyor.hpp"
#include "pool/measurement.hpp"
#include "report/status_json.hpp"
#include "service/status.hpp"

namespace tierd {
namespace {

constexpr size_t kSamples = 200;
constexpr Seconds kTimeLimit = 8;

std::string gain_table(const Gain& gain) {
  std::vector<std::vector<std::string>> rows{{"ONE COLD READ OF", "NOW"}};
  if (!gain.moved.empty()) rows.front().emplace_back("BEFORE IT MOVED");
  constexpr std::array kWords{"metadata", "a small file", "128 KiB of a large file"};
  for (const ReadOf subject : kReadsOf) {
    const auto text_of = [&](const std::optional<Latencies>& measured) {
      const auto time = measured.value_or(Latencies{}).*time_of(subject);
      return time ? milliseconds_text(*time) : "none found";
    };
    rows.push_back({kWords.at(static_cast<size_t>(subject)), text_of(gain.now)});
    if (!gain.moved.empty())
      rows.back().push_back(std::ranges::count(gain.moved, subject) > 0 ? text_of(gain.before) : "-");
  }
  return table(rows, "lrr");
}

int measure(const Pool& pool, const Invocation& invocation, Seconds time_limit, Console& console) {
  const Store store(invocation.paths.state_dir);
  Survey survey = take_survey(pool, store);
  survey.memory.gain.now = measure_reads(survey, kSamples, time_limit);
  const Gain gain = gain_of(survey);
  console.details = {{"read_policy", survey.read_policies.current.text()}, {"latency", gain_json(gain)}};
  console.tell("measured under the read policy " + survey.read_policies.current.text());
  if (!invocation.json) print(gain_table(gain));
  store.save(survey.uuid(), {}, {.gain = {.now = survey.memory.gain.now}});
  request_from_daemon(invocation.paths, {{"command", "refresh"}, {"uuid", survey.uuid()}});
  return kDone;
}

}  // namespace

int measure_command(const Invocation& invocation) {
  const Pools pools{named_or_mounted(invocation, invocation.paths.load()).mounted};
  require_root("measure");
  if (pools.mounted.empty()) throw Error("no btrfs filesystem is mounted");
  return for_each_pool(pools, invocation, [&](const Pool& pool, Console& console) {
    return measure(pool, invocation, kTimeLimit / real(pools.mounted.size()), console);
  });
}

}  // namespace tierd
