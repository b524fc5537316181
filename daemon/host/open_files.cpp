#include "host/open_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"

namespace tierd {

// btrfs_encode_fh begins a handle with the inode number and the subvolume.
std::optional<FileId> file_id_at(const std::string& path, int flags) {
  static_assert(sizeof(file_handle) == sizeof(uint64_t));
  std::array<uint64_t, 1 + MAX_HANDLE_SZ / sizeof(uint64_t)> memory{};
  auto* handle = reinterpret_cast<file_handle*>(memory.data());
  handle->handle_bytes = MAX_HANDLE_SZ;
  int mount = 0;
  if (name_to_handle_at(AT_FDCWD, path.c_str(), handle, &mount, flags) != 0) return std::nullopt;
  return FileId{memory[2], memory[1]};
}

std::set<FileId> files_open_in(uint32_t process, const Filesystem& filesystem) {
  constexpr size_t kMostDescriptors = 256;
  std::set<FileId> files;
  std::error_code ended;
  std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fdinfo", process), ended);
  for (size_t count = 0; !ended && entry != end(entry) && count < kMostDescriptors; entry.increment(ended), ++count) {
    const auto fields = words(read_file(entry->path()).value_or(""));
    const auto number_after = [&](const char* key) {
      const auto found = std::ranges::find(fields, key);
      return fields.end() - found > 1 ? parse_number(found[1]) : std::nullopt;
    };
    const auto inode = number_after("ino:");
    if (!inode) continue;
    // Following any other could wait for a dead server.
    const bool is_ours =
        std::ranges::count(filesystem.mounts, static_cast<int>(number_after("mnt_id:").value_or(0)), &Mount::id) > 0;
    const std::string link = fmt::format("/proc/{}/fd/{}", process, entry->path().filename().string());
    files.insert((is_ours ? file_id_at(link, AT_SYMLINK_FOLLOW) : std::nullopt).value_or(FileId{0, *inode}));
  }
  return files;
}

}  // namespace tierd
