// Gives fenced devices their sizes back, whatever has happened to them meanwhile.
#pragma once

#include "base/clock.hpp"
#include "kernel/btrfs.hpp"
#include "placement/supervisor.hpp"
#include "policies/pacing/space_watch.hpp"
#include "store/undo_record.hpp"

namespace tierd {

// Something stands in the way for now. Nothing was harmed, and the record is kept.
class UndoBlocked : public Error {
 public:
  using Error::Error;
};

// What the lifting asks of the kernel. Tests substitute it.
class FencedPool {
 public:
  struct Disk {
    Bytes size = 0;  // as btrfs has it
    Bytes capacity = 0;
    bool missing = false;
  };

  virtual ~FencedPool() = default;
  virtual std::optional<DeviceInfo> device(DevId id) = 0;
  virtual std::optional<Disk> disk(DevId id) = 0;  // costs far more
  // False if the disk is missing or too small. Throws Busy.
  virtual bool resize(DevId id, Bytes size) = 0;
  virtual std::string exclusive_operation() = 0;
  virtual std::optional<Bytes> chunk_being_balanced() = 0;
  virtual void cancel_balance() = 0;
  virtual bool removal_has_chunks_left() = 0;
  virtual void cancel_device_removal() = 0;
  virtual SpaceSample sample_space() = 0;
  virtual Bytes metadata_chunk_size() = 0;
  virtual void mark_trapped(const UndoRecord& record, const std::string& operation) = 0;
  virtual void mark_lifted() = 0;
};

// Ends the record's balance and lifts its fences, and returns what it changed. While another exclusive operation
// keeps it from that, for up to `patience`, it watches free space, and cancels a balance or a device removal sooner
// than let the pool run out.
std::vector<Event> lift_fences(FencedPool& pool, Clock& clock, const UndoRecord& record, Supervisor& supervisor,
                               Seconds patience);

}  // namespace tierd
