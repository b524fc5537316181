#include "host/other_jobs.hpp"

#include <btrfsutil.h>
#include <fcntl.h>
#include <linux/btrfs.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"

namespace tierd {
namespace {

// By its real user, so that no program counts which a user has started under another name, not even a setuid one.
bool is_roots(const std::string& process) {
  return read_file(process + "status").value_or("").find("\nUid:\t0\t") != std::string::npos;
}

// By name, since `comm` can be read even when a process is stuck. Each is a folder in /proc, with a trailing slash.
std::vector<std::string> processes_called(std::initializer_list<std::string_view> names) {
  std::vector<std::string> found;
  for (const std::string& pid : list_directory("/proc")) {
    const std::string folder = "/proc/" + pid + "/";
    if (parse_number(pid) && std::ranges::count(names, read_line(folder + "comm")) > 0 && is_roots(folder))
      found.push_back(folder);
  }
  return found;
}

std::vector<std::string> arguments_of(const std::string& process) {
  return split(read_file(process + "cmdline").value_or(""), '\0');
}

// Those after the name: the state, the parent, and so on. One empty field if the process has gone.
std::vector<std::string> status_fields(const std::string& process) {
  const std::string stat = read_line(process + "stat");
  return split(trimmed(stat.substr(stat.rfind(')') + 1)), ' ');
}

bool has_open(const std::string& process, const std::string& uuid) {
  const std::string folder = process + "fd/";
  return std::ranges::any_of(list_directory(folder), [&](const std::string& number) {
    const Fd directory(open((folder + number).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    // The service's sandbox may not look, and then it could be this filesystem.
    return directory ? filesystem_uuid(directory.get()) == uuid : errno == EACCES;
  });
}

// btrfs-progs takes any unambiguous start of a command's name.
std::optional<std::string> btrfs_command(const std::string& uuid, std::string_view command) {
  for (const std::string& process : processes_called({"btrfs"})) {
    const auto names_it = [&](const std::string& word) { return !word.empty() && command.starts_with(word); };
    if (std::ranges::any_of(arguments_of(process), names_it) && has_open(process, uuid)) return process;
  }
  return std::nullopt;
}

bool is_scrubbing(const Btrfs& btrfs, DevId id) {
  btrfs_ioctl_scrub_args progress{.devid = id};
  return ioctl(btrfs.fd(), BTRFS_IOC_SCRUB_PROGRESS, &progress) == 0;
}

}  // namespace

bool is_being_scrubbed(const Btrfs& btrfs, const std::vector<DevId>& devids) {
  return std::ranges::any_of(devids, [&](DevId id) { return is_scrubbing(btrfs, id); });
}

// These call LOGICAL_INO, which can loop in add_all_parents() beside a clone or a dedupe of the same extent.
std::string running_deduplicator(const std::string& uuid) {
  for (const std::string& process : processes_called({"bees", "btdu"})) {
    if (has_open(process, uuid)) return read_line(process + "comm");
  }
  return "";
}

std::string running_job(const Btrfs& btrfs, const std::vector<DevId>& devids) {
  if (is_being_scrubbed(btrfs, devids)) return "a scrub";
  if (btrfs_command(btrfs.uuid(), "send")) return "a `btrfs send`";
  // It would take a lever's dip in free space for a reason to delete snapshots.
  return processes_called({"snapper", "systemd-helper"}).empty() ? "" : "snapper";
}

bool has_queued_command(const std::string& uuid) {
  const auto is_enqueue = [](const std::string& word) {
    return word.size() > 2 && std::string_view("--enqueue").starts_with(word);
  };
  return std::ranges::any_of(processes_called({"btrfs"}), [&](const std::string& process) {
    return std::ranges::any_of(arguments_of(process), is_enqueue) && has_open(process, uuid);
  });
}

bool is_suspended(pid_t process) { return status_fields("/proc/" + std::to_string(process) + "/").front() == "T"; }

bool has_snapshots_to_clean(const Btrfs& btrfs) {
  uint64_t* ids = nullptr;
  size_t count = 0;
  if (btrfs_util_deleted_subvolumes_fd(btrfs.fd(), &ids, &count) != BTRFS_UTIL_OK) return false;
  free(ids);
  return count > 0;
}

std::string who_is_balancing(const Btrfs& btrfs) {
  const auto process = btrfs_command(btrfs.uuid(), "balance");
  if (!process) return "another program, or the kernel's automatic reclaim";
  std::string who = "`" + trimmed(join(arguments_of(*process), " ")) + "`";
  const auto fields = status_fields(*process);
  if (fields.size() > 1) who += ", run by " + read_line("/proc/" + fields[1] + "/comm");
  const std::string unit = base_name(read_line(*process + "cgroup"));
  return unit.ends_with(".service") ? who + " in " + unit : who;
}

}  // namespace tierd
