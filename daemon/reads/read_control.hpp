// The only writer of a filesystem's read settings. It remembers how to put them back.
#pragma once

#include <functional>

#include "btrfs/mounts.hpp"
#include "btrfs/sysfs.hpp"
#include "policies/core/event.hpp"
#include "store/read_record.hpp"

namespace tierd {

class ReadControl {
 public:
  using Saver = std::function<void(const ReadRecord&)>;

  ReadControl(const Filesystem& filesystem, ReadRecord record, Saver save)
      : sysfs_(filesystem.uuid), record_(std::move(record)), save_(std::move(save)) {}
  // For a command, which can wait for the record to be saved.
  static ReadControl on_file(const Filesystem& filesystem, const std::string& runtime_dir);

  const ReadRecord& record() const { return record_; }
  void set_queue_safe_when_degraded(bool safe) { queue_safe_when_degraded_ = safe; }

  // Why this policy may not be written now.
  std::optional<std::string> objection_to(const ReadPolicy& policy) const;
  // True if the policy in force may crash this kernel.
  bool is_dangerous(const ReadPolicy& current) const;
  // Throws the objection, if there is one.
  void write(const ReadPolicy& policy);
  void pin(const Pin& pin);
  void unpin();
  // No cap puts the readahead window back.
  std::optional<Event> cap_readahead(std::optional<Bytes> cap);

  // Ends a pin, and puts back what tierd changed, unless someone else has changed it since.
  std::vector<Event> restore();
  std::optional<Event> restore_policy();

 private:
  Sysfs sysfs_;
  ReadRecord record_;
  Saver save_;
  bool queue_safe_when_degraded_ = false;
};

}  // namespace tierd
