// An nbdkit plugin that serves emulated disks to a guest. The export's name is the file.
#define NBDKIT_API_VERSION 2
#define THREAD_MODEL NBDKIT_THREAD_MODEL_PARALLEL

#include <nbdkit-plugin.h>

#include "disks/emulated_disk.hpp"

namespace {

using tierd::EmulatedDisk;

EmulatedDisk& disk(void* handle) { return *static_cast<EmulatedDisk*>(handle); }

int outcome(bool succeeded) {
  if (!succeeded) nbdkit_set_error(EIO);
  return succeeded ? 0 : -1;
}

nbdkit_plugin describe() noexcept {
  nbdkit_plugin described{};
  described.name = "slow-disk";
  described.open = [](int) -> void* { return new (std::nothrow) EmulatedDisk(nbdkit_export_name()); };
  described.close = [](void* handle) { delete &disk(handle); };
  described.get_size = [](void* handle) { return disk(handle).size(); };
  described.pread = [](void* handle, void* buffer, uint32_t count, uint64_t offset, uint32_t) {
    return outcome(disk(handle).read(buffer, count, offset));
  };
  described.pwrite = [](void* handle, const void* buffer, uint32_t count, uint64_t offset, uint32_t) {
    return outcome(disk(handle).write(buffer, count, offset));
  };
  described.flush = [](void* handle, uint32_t) { return outcome(disk(handle).flush()); };
  described.trim = described.zero = [](void* handle, uint32_t count, uint64_t offset, uint32_t) {
    return outcome(disk(handle).discard(count, offset));
  };
  return described;
}

nbdkit_plugin plugin = describe();

}  // namespace

NBDKIT_REGISTER_PLUGIN(plugin)
