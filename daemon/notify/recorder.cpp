#include "notify/recorder.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <systemd/sd-journal.h>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "host/smart.hpp"

namespace tierd {

namespace {

// systemd says which stream leads to the journal. Standard error may have been redirected since.
bool stderr_is_journal() {
  const char* stream = getenv("JOURNAL_STREAM");
  struct stat status {};
  return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

bool send_to_journal(std::vector<std::string> fields) {
  std::vector<iovec> parts;
  parts.reserve(fields.size());
  for (std::string& field : fields) parts.push_back({field.data(), field.size()});
  return sd_journal_sendv(parts.data(), static_cast<int>(parts.size())) == 0;
}

}  // namespace

Recorder::Recorder(std::optional<Store> store)
    : store_(std::move(store)),
      to_journal_(stderr_is_journal()),
      log_thread_([](size_t dropped) {
        write_all(STDERR_FILENO, "warning: the log fell behind, and lost " + counted(dropped, "line") + "\n");
      }),
      hooks_([this](const std::string& failure) { log(failure, Severity::warning); }) {}

std::function<void(size_t)> Recorder::loss_of(const char* what) {
  return [this, what](size_t dropped) {
    log("dropped " + counted(dropped, what) + ", since too many were waiting", Severity::warning);
  };
}

void Recorder::set_hooks(const std::vector<Hook>& hooks) {
  if (store_) hooks_.configure(hooks);
}

void Recorder::log(const std::string& message, Severity severity) {
  log_event(nullptr, {.message = message, .severity = severity});
}

void Recorder::log_event(const Filesystem* filesystem, const Event& event) {
  const bool warning = event.severity == Severity::warning;
  const std::string message = printable((filesystem != nullptr ? filesystem->path() + ": " : "") + event.message);
  std::vector<std::string> fields{"MESSAGE=" + message, warning ? "PRIORITY=4" : "PRIORITY=6",
                                  "SYSLOG_IDENTIFIER=tierd"};
  if (filesystem != nullptr)
    fields.insert(fields.end(),
                  {"TIERD_UUID=" + filesystem->uuid, "TIERD_KIND=" + event.kind, "TIERD_REASON=" + event.reason});
  if (event.devid) fields.push_back("TIERD_DEVID=" + std::to_string(*event.devid));
  log_thread_.post([this, fields, line = (warning ? "warning: " : "") + message + "\n"] {
    if (!to_journal_ || !send_to_journal(fields)) write_all(STDERR_FILENO, line);
  });
}

void Recorder::keep(const Filesystem& filesystem, const Event& event) {
  log_event(&filesystem, event);
  write([entry = HistoryEntry{wall_time(), filesystem.uuid, event}](const Store& store) { store.record(entry); });
}

void Recorder::report(const Filesystem& filesystem, const Event& event, const std::string& sick_disk) {
  keep(filesystem, event);
  change_alerts(filesystem.uuid, [&](OpenAlerts& alerts) { alerts.note(event); });
  Json input = hook_input(&filesystem, event);
  if (sick_disk.empty() || !store_) return hooks_.send(event, input);
  smart_thread_.post([=, this]() mutable {
    if (const SmartFigures figures = read_smart(sick_disk); !figures.empty()) {
      const std::string text = "SMART of " + sick_disk + ": " + join(figures, ", ", [](const auto& pair) {
                                 return pair.first + " " + decimal(pair.second, 0);
                               });
      keep(filesystem, {"smart", event.reason, text, Severity::info, event.devid, figures});
      input.update({{"smart", figures}, {"message", event.message + " " + text + "."}});
    }
    hooks_.send(event, input);
  });
}

void Recorder::change_alerts(const std::string& uuid, const std::function<void(OpenAlerts&)>& change) {
  const std::lock_guard lock(mutex_);
  OpenAlerts& alerts = alerts_[uuid];
  const auto before = alerts.subjects();
  change(alerts);
  if (auto after = alerts.subjects(); after != before)
    write([=](const Store& store) { store.save(uuid, {.open_alerts = before}, {.open_alerts = after}); });
}

void Recorder::recall_alerts(const std::string& uuid, const std::set<std::string>& subjects) {
  const std::lock_guard lock(mutex_);
  alerts_[uuid].recall(subjects);
}

bool Recorder::has_open_alerts(const std::string& uuid) const {
  const std::lock_guard lock(mutex_);
  return alerts_.contains(uuid) && !alerts_.at(uuid).empty();
}

void Recorder::send_all_clears(const Filesystem& filesystem, const PoolStatus& status) {
  std::vector<Event> events;
  change_alerts(filesystem.uuid, [&](OpenAlerts& alerts) { events = alerts.all_clears(status, uptime()); });
  for (const Event& event : events) report(filesystem, event, "");
}

std::string Recorder::metrics_failure() const {
  const std::lock_guard lock(mutex_);
  return metrics_.last_error;
}

void Recorder::forget_metrics_failure() {
  post(metrics_, [] {});
}

void Recorder::write_metrics(const std::string& path, const std::string& text) {
  if (store_) post(metrics_, [=] { replace_file(path, text); });
}

void Recorder::write(std::function<void(const Store&)> change) {
  if (store_) post(database_, [store = *store_, change = std::move(change)] { change(store); });
}

void Recorder::write_file(std::function<void()> change) {
  if (store_) post(files_, std::move(change));
}

void Recorder::post(Writer& writer, std::function<void()> change) {
  writer.thread.post([this, &writer, change = std::move(change)] {
    std::string failure;
    try {
      change();
    } catch (const std::exception& error) {
      failure = error.what();
    }
    const std::lock_guard lock(mutex_);
    if (std::exchange(writer.last_error, failure) != failure && !failure.empty()) log(failure, Severity::warning);
  });
}

}  // namespace tierd
