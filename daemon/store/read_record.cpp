#include "store/read_record.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "base/text.hpp"

namespace tierd {
namespace {

// The boot too, in case the runtime folder outlives one.
std::string header(uint64_t mount_instance) {
  return "tierd-reads 1 " + read_line("/proc/sys/kernel/random/boot_id") + " " + std::to_string(mount_instance);
}

}  // namespace

ReadRecord ReadRecordFile::load() const {
  const auto lines = split(read_file(path_).value_or(""), '\n');
  ReadRecord record;
  if (lines.front() != header(mount_instance_)) return record;
  for (const std::string& line : lines) {
    const auto fields = words(line);
    if (fields.size() != 2) continue;
    const auto policy = parse_read_policy(fields[1]);
    const auto number = parse_number(fields[1]);
    if (fields[0] == "original") record.original = policy;
    if (fields[0] == "written") record.written = policy;
    if (fields[0] == "pin" && policy) record.pin = Pin{*policy};
    if (fields[0] == "until" && number && record.pin) record.pin->until = real(*number) / 1000;
    if (fields[0] == "readahead") record.original_readahead_kib = number;
  }
  return record;
}

void ReadRecordFile::save(const ReadRecord& record) const {
  if (record == ReadRecord{}) {
    unlink(path_.c_str());
    return;
  }
  std::string text = header(mount_instance_) + "\n";
  if (record.original) text += "original " + record.original->text() + "\n";
  if (record.written) text += "written " + record.written->text() + "\n";
  if (record.pin) text += "pin " + record.pin->policy.text() + "\n";
  if (record.pin && record.pin->until) text += "until " + decimal(*record.pin->until * 1000, 0) + "\n";
  if (record.original_readahead_kib) text += "readahead " + std::to_string(*record.original_readahead_kib) + "\n";
  make_directories(parent_of(path_));
  replace_file(path_, text);
}

}  // namespace tierd
