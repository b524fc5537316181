// Gives fenced devices their sizes back, whatever has happened to them meanwhile.
#pragma once

#include "base/clock.hpp"
#include "btrfs/btrfs.hpp"
#include "levers/fence_marker.hpp"
#include "levers/reporter.hpp"
#include "policies/pacing/space_watch.hpp"
#include "store/undo_record.hpp"

namespace tierd {

// Something stands in the way for now. Nothing was harmed, and the record is kept.
class UndoBlocked : public Error {
 public:
  using Error::Error;
};

// What raising and lifting ask of the kernel. Tests substitute it.
class BiasedPool {
 public:
  struct Disk {
    Bytes size = 0;  // as btrfs has it
    Bytes capacity = 0;
    bool missing = false;
  };

  virtual ~BiasedPool() = default;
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
  virtual bool has_extent_beyond(DevId id, Bytes offset) = 0;
  virtual std::optional<Role> hint(DevId id) = 0;
  virtual void write_hint(DevId id, Role hint) = 0;
  virtual void commit() = 0;
  virtual void mark(const FenceMarker& marker) = 0;
  virtual void mark_lifted() = 0;
};

// Ends the record's balance and lifts its fences, and returns what it changed. While another exclusive operation
// keeps it from that, for up to `patience`, it watches free space, and cancels a balance or a device removal sooner
// than let the pool run out.
std::vector<Event> lift_fences(BiasedPool& pool, Clock& clock, const UndoRecord& record, Reporter& reporter,
                               Seconds patience);

}  // namespace tierd
