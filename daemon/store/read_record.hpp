// What tierd has done to a mounted filesystem's reads. Like the settings themselves, it lasts only for one mount, so it
// lives in the runtime folder.
#pragma once

#include <optional>
#include <string>

#include "policies/reads/read_policy.hpp"

namespace tierd {

struct Pin {
  ReadPolicy policy;
  std::optional<Seconds> until;  // of uptime
  bool operator==(const Pin&) const = default;
};

struct ReadRecord {
  std::optional<ReadPolicy> original;  // to go back to
  std::optional<ReadPolicy> written;
  std::optional<Pin> pin;
  std::optional<uint64_t> original_readahead_kib;
  bool operator==(const ReadRecord&) const = default;
};

class ReadRecordFile {
 public:
  ReadRecordFile(const std::string& runtime_dir, const std::string& uuid, uint64_t mount_instance)
      : path_(runtime_dir + "/reads-" + uuid), mount_instance_(mount_instance) {}

  ReadRecord load() const;  // an empty one if there is none for this mount
  void save(const ReadRecord& record) const;

 private:
  std::string path_;
  uint64_t mount_instance_;
};

}  // namespace tierd
