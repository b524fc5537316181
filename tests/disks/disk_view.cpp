// Usage: disk-view FOLDER MOUNT
// Shows each file of the folder as an emulated disk, for a loop device with direct I/O. It ends with the mount.
// The way through nbdfuse and the plugin takes longer than an SSD's whole read.
#define FUSE_USE_VERSION 31
#include <fcntl.h>
#include <fuse.h>

#include <array>
#include <filesystem>

#include "disks/emulated_disk.hpp"

namespace {

using tierd::Bytes;
using tierd::EmulatedDisk;

std::string in_folder(const char* path) { return *static_cast<std::string*>(fuse_get_context()->private_data) + path; }

// NOLINTNEXTLINE(performance-no-int-to-ptr): FUSE keeps a handle as a number
EmulatedDisk& disk(fuse_file_info* file) { return *reinterpret_cast<EmulatedDisk*>(file->fh); }

int outcome(bool succeeded, size_t length = 0) { return succeeded ? static_cast<int>(length) : -EIO; }

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  fuse_operations view{};
  view.init = [](fuse_conn_info* connection, fuse_config* config) {
    connection->max_background = connection->congestion_threshold = 256;
    config->direct_io = 1;
    return fuse_get_context()->private_data;
  };
  view.getattr = [](const char* path, struct stat* status, fuse_file_info*) {
    return stat(in_folder(path).c_str(), status) == 0 ? 0 : -errno;
  };
  view.open = [](const char* path, fuse_file_info* file) {
    file->fh = reinterpret_cast<uint64_t>(new EmulatedDisk(in_folder(path)));
    return 0;
  };
  view.release = [](const char*, fuse_file_info* file) {
    delete &disk(file);
    return 0;
  };
  view.read = [](const char*, char* buffer, size_t length, off_t offset, fuse_file_info* file) {
    return outcome(disk(file).read(buffer, length, static_cast<Bytes>(offset)), length);
  };
  view.write = [](const char*, const char* buffer, size_t length, off_t offset, fuse_file_info* file) {
    return outcome(disk(file).write(buffer, length, static_cast<Bytes>(offset)), length);
  };
  view.fsync = [](const char*, int, fuse_file_info* file) { return outcome(disk(file).flush()); };
  view.fallocate = [](const char*, int, off_t offset, off_t length, fuse_file_info* file) {
    return outcome(disk(file).discard(static_cast<Bytes>(length), static_cast<Bytes>(offset)));
  };
  std::string folder = std::filesystem::absolute(argv[1]);
  std::string threads = "-omax_threads=128";
  std::array arguments{argv[0], threads.data(), argv[2]};
  return fuse_main(arguments.size(), arguments.data(), &view, &folder);
}
