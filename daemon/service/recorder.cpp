#include "service/recorder.hpp"

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace tierd {

void Recorder::log(const std::string& message, Severity severity) {
  const std::string line = (severity == Severity::warning ? "warning: " : "") + printable(message) + "\n";
  log_thread_.post([line] { write_all(STDERR_FILENO, line); });
}

void Recorder::report(const Filesystem& filesystem, const Event& event) {
  log(filesystem.path() + ": " + event.message, event.severity);
  write([entry = HistoryEntry{wall_time(), filesystem.uuid, event}](const Store& store) { store.record(entry); });
}

void Recorder::write(std::function<void(const Store&)> change) {
  if (store_) post(database_, [store = *store_, change = std::move(change)] { change(store); });
}

void Recorder::write_file(std::function<void()> change) {
  if (store_) post(files_, std::move(change));
}

void Recorder::post(Writer& writer, std::function<void()> change) {
  writer.thread.post([this, &writer, change = std::move(change)] {
    try {
      change();
      writer.last_error.clear();
    } catch (const std::exception& error) {
      if (std::exchange(writer.last_error, error.what()) != error.what()) log(error.what(), Severity::warning);
    }
  });
}

}  // namespace tierd
