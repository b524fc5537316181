#include "kernel/block_device.hpp"

#include <libudev.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"

namespace tierd {
namespace {

using UdevDevice = std::unique_ptr<udev_device, decltype(&udev_device_unref)>;

udev* context() {
  thread_local const std::unique_ptr<udev, decltype(&udev_unref)> instance(udev_new(), udev_unref);
  return instance.get();
}

UdevDevice by_name(const std::string& name) {
  return {udev_device_new_from_subsystem_sysname(context(), "block", name.c_str()), udev_device_unref};
}

std::string text(const char* value) { return value == nullptr ? "" : trimmed(value); }

// Not through libudev, which takes some twenty system calls for an attribute, and more for an ancestor.
std::string first_attribute(udev_device* device, std::initializer_list<const char*> attributes) {
  const std::string folder = text(udev_device_get_syspath(device)) + "/";
  for (const char* attribute : attributes) {
    if (std::string value = text(read_line(folder + attribute).c_str()); !value.empty()) return value;
  }
  return "";
}

// Where the link of this name points, for each of the device's ancestors.
std::set<std::string> above(udev_device* device, const char* link) {
  std::set<std::string> targets;
  const std::filesystem::path own = text(udev_device_get_syspath(device));
  for (auto folder = own.parent_path(); folder.string().starts_with("/sys/devices/"); folder = folder.parent_path()) {
    std::error_code absent;
    targets.insert(std::filesystem::read_symlink(folder / link, absent).filename());
  }
  return targets;
}

bool backed_by_ram(udev_device* disk, const std::string& name) {
  if (name.starts_with("zram") || name.starts_with("ram")) return true;
  // The folder, since the file may have been deleted.
  const std::string file = first_attribute(disk, {"loop/backing_file"});
  if (file.starts_with("/memfd:") || file.starts_with("/dev/zram") || file.starts_with("/dev/ram")) return true;
  struct statfs status {};
  if (file.empty() || device_number(file) || statfs(parent_of(file).c_str(), &status) != 0) return false;
  return status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC;
}

bool is_behind_raid_controller(udev_device* disk) {
  const auto drivers = above(disk, "driver");
  return std::ranges::any_of(std::array{"megaraid_sas", "hpsa", "aacraid", "smartpqi"},
                             [&](const char* driver) { return drivers.contains(driver); });
}

Attachment attachment(udev_device* disk, const std::string& name) {
  if (backed_by_ram(disk, name)) return Attachment::ram;
  if (first_attribute(disk, {"removable"}) == "1" || first_attribute(disk, {"device/type"}) == "SD")
    return Attachment::removable;
  const auto buses = above(disk, "subsystem");
  if (buses.contains("usb")) return Attachment::usb;
  if (name.starts_with("nvme")) return Attachment::nvme;
  if (name.starts_with("nbd") || name.starts_with("rbd") ||
      text(udev_device_get_syspath(disk)).find("/session") != std::string::npos) {
    return Attachment::network;
  }
  const std::string vendor = first_attribute(disk, {"device/vendor"});
  if (buses.contains("virtio") || buses.contains("xen") || buses.contains("vmbus") || vendor == "QEMU" ||
      vendor == "VMware")
    return Attachment::virtual_disk;
  return is_behind_raid_controller(disk) ? Attachment::raid_controller : Attachment::direct;
}

std::string serial_of(udev_device* disk) {
  std::string serial = text(udev_device_get_property_value(disk, "ID_SERIAL_SHORT"));
  return serial.empty() ? first_attribute(disk, {"serial", "device/serial", "device/wwid", "wwid"}) : serial;
}

struct Leaves {
  std::vector<PhysicalDisk> disks;
  std::vector<std::string> models;
  std::vector<std::string> serials;
  std::vector<std::string> ids;
};

void collect_leaves(udev_device* device, Leaves& leaves) {
  if (text(udev_device_get_devtype(device)) == "partition") device = udev_device_get_parent(device);
  if (device == nullptr) return;
  const std::string name = text(udev_device_get_sysname(device));
  const auto lower = list_directory(text(udev_device_get_syspath(device)) + "/slaves");
  for (const std::string& slave : lower) {
    if (const auto next = by_name(slave)) collect_leaves(next.get(), leaves);
  }
  if (!lower.empty() || std::ranges::find(leaves.disks, name, &PhysicalDisk::name) != leaves.disks.end()) return;

  const std::string flag = first_attribute(device, {"queue/rotational"});
  leaves.disks.push_back({name, attachment(device, name), flag.empty() ? std::nullopt : std::optional(flag == "1")});
  const auto keep = [](std::vector<std::string>& list, const std::string& value) {
    if (!value.empty()) list.push_back(value);
  };
  keep(leaves.models, first_attribute(device, {"device/model"}));
  keep(leaves.serials, serial_of(device));
  keep(leaves.ids, first_attribute(device, {"wwid", "device/wwid", "serial", "device/serial", "loop/backing_file"}));
}

std::optional<BlockDevice> describe(const UdevDevice& device) {
  if (!device) return std::nullopt;
  Leaves leaves;
  collect_leaves(device.get(), leaves);
  std::ranges::sort(leaves.ids);
  return BlockDevice{text(udev_device_get_sysname(device.get())),
                     udev_device_get_devnum(device.get()),
                     leaves.disks,
                     join(leaves.models),
                     join(leaves.serials),
                     join(leaves.ids)};
}

}  // namespace

std::optional<dev_t> device_number(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISBLK(status.st_mode) ? std::optional(status.st_rdev) : std::nullopt;
}

std::optional<BlockDevice> block_device(dev_t number) {
  return describe({udev_device_new_from_devnum(context(), 'b', number), udev_device_unref});
}

std::optional<BlockDevice> block_device(const std::string& name) { return describe(by_name(name)); }

std::optional<std::string> stable_path(dev_t number) {
  // Not by-uuid or by-label: every member of a pool claims those.
  for (const std::string folder : {"/dev/disk/by-id/", "/dev/disk/by-partuuid/"}) {
    for (const std::string& link : list_directory(folder)) {
      if (device_number(folder + link) == number) return folder + link;
    }
  }
  return std::nullopt;
}

}  // namespace tierd
