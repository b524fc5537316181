#include "kernel/block_device.hpp"

#include <fmt/core.h>
#include <libudev.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <memory>
#include <set>

#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace tierd {
namespace {

// A device's folder below /sys/devices. Not through libudev, which takes forty system calls to find one, and twenty
// for each attribute.
class DeviceFolder {
 public:
  explicit DeviceFolder(std::string path) : path_(std::move(path)), fd_(open_folder(path_)) {}

  static std::optional<DeviceFolder> behind(const std::string& link) {
    const std::string target = read_link(link);
    const size_t start = target.find("/devices/");
    return start == std::string::npos ? std::nullopt : std::optional(DeviceFolder("/sys" + target.substr(start)));
  }
  static std::optional<DeviceFolder> named(const std::string& name) { return behind("/sys/class/block/" + name); }

  const std::string& path() const { return path_; }
  std::string name() const { return base_name(path_); }
  bool has(const char* entry) const { return exists(entry, fd_.get()); }
  std::vector<std::string> slaves() const { return list_directory("slaves", fd_.get()); }

  std::string first_of(std::initializer_list<const char*> attributes) const {
    for (const char* attribute : attributes) {
      // Some disks pad theirs with zero bytes.
      if (std::string value = trimmed(read_line(attribute, fd_.get()).c_str()); !value.empty()) return value;
    }
    return "";
  }

  // Where the link of this name points, for each of the device's ancestors.
  std::set<std::string> above(const char* link) const {
    std::set<std::string> targets;
    for (std::string folder = parent_of(path_); folder.starts_with("/sys/devices/"); folder = parent_of(folder))
      targets.insert(base_name(read_link(folder + "/" + link)));
    return targets;
  }

 private:
  std::string path_;
  Fd fd_;
};

bool is_in_ram(const std::string& file) {
  if (file.starts_with("/memfd:") || file.starts_with("/dev/zram") || file.starts_with("/dev/ram")) return true;
  // The folder, since the file may have been deleted.
  struct statfs status {};
  if (statfs(parent_of(file).c_str(), &status) != 0) return false;
  return (status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC) && !device_number(file);
}

bool is_behind_raid_controller(const DeviceFolder& disk) {
  const auto drivers = disk.above("driver");
  return std::ranges::any_of(std::array{"megaraid_sas", "hpsa", "aacraid", "smartpqi"},
                             [&](const char* driver) { return drivers.contains(driver); });
}

Attachment attachment(const DeviceFolder& disk) {
  const std::string name = disk.name();
  if (name.starts_with("zram") || name.starts_with("ram")) return Attachment::ram;
  const auto buses = disk.above("subsystem");
  // Older kernels call every disk on a hot-plug SATA port removable.
  const bool on_sata_or_sas =
      disk.path().find("/ata") != std::string::npos || disk.path().find("/end_device-") != std::string::npos;
  if ((disk.first_of({"removable"}) == "1" && !on_sata_or_sas) || disk.first_of({"device/type"}) == "SD")
    return Attachment::removable;
  if (buses.contains("usb")) return Attachment::usb;
  if (name.starts_with("nvme")) return Attachment::nvme;
  if (name.starts_with("nbd") || name.starts_with("rbd") || disk.path().find("/session") != std::string::npos)
    return Attachment::network;
  const std::string vendor = disk.first_of({"device/vendor"});
  if (buses.contains("virtio") || buses.contains("xen") || buses.contains("vmbus") || vendor == "QEMU" ||
      vendor == "VMware")
    return Attachment::virtual_disk;
  return is_behind_raid_controller(disk) ? Attachment::raid_controller : Attachment::direct;
}

struct Leaves {
  std::vector<PhysicalDisk> disks;
  std::vector<std::string> ids;
};

void collect_leaves(const DeviceFolder& device, Leaves& leaves) {
  if (device.has("partition")) return collect_leaves(DeviceFolder(parent_of(device.path())), leaves);
  const std::string name = device.name();
  const std::string file = name.starts_with("loop") ? device.first_of({"loop/backing_file"}) : "";
  const auto lower = file.empty() ? device.slaves() : std::vector<std::string>{};
  for (const std::string& slave : lower) {
    if (const auto next = DeviceFolder::named(slave)) collect_leaves(*next, leaves);
  }
  if (!lower.empty() || std::ranges::count(leaves.disks, name, &PhysicalDisk::name) > 0) return;

  PhysicalDisk disk{name, file.empty() ? attachment(device) : is_in_ram(file) ? Attachment::ram : Attachment::direct};
  if (const std::string flag = device.first_of({"queue/rotational"}); !flag.empty()) disk.rotational = flag == "1";
  leaves.disks.push_back(disk);
  leaves.ids.push_back(file.empty() ? device.first_of({"wwid", "device/wwid", "serial", "device/serial"}) : file);
}

std::string join_known(std::vector<std::string> values) {
  std::erase(values, "");
  return join(values);
}

BlockDevice describe(const DeviceFolder& device, dev_t number) {
  Leaves leaves;
  collect_leaves(device, leaves);
  std::ranges::sort(leaves.ids);
  return {.name = device.name(), .number = number, .disks = leaves.disks, .hardware_id = join_known(leaves.ids)};
}

// udevd has asked the disk for the serial that is printed on it.
std::string serial_of(const DeviceFolder& disk) {
  thread_local const std::unique_ptr<udev, decltype(&udev_unref)> context(udev_new(), udev_unref);
  const std::unique_ptr<udev_device, decltype(&udev_device_unref)> device(
      udev_device_new_from_syspath(context.get(), disk.path().c_str()), udev_device_unref);
  const char* known = device ? udev_device_get_property_value(device.get(), "ID_SERIAL_SHORT") : nullptr;
  const std::string serial = trimmed(known == nullptr ? "" : known);
  return serial.empty() ? disk.first_of({"serial", "device/serial", "device/wwid", "wwid"}) : serial;
}

}  // namespace

std::optional<dev_t> device_number(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISBLK(status.st_mode) ? std::optional(status.st_rdev) : std::nullopt;
}

std::optional<BlockDevice> block_device(dev_t number) {
  const auto device = DeviceFolder::behind(fmt::format("/sys/dev/block/{}:{}", major(number), minor(number)));
  return device ? std::optional(describe(*device, number)) : std::nullopt;
}

std::optional<BlockDevice> block_device(const std::string& name) {
  const auto device = DeviceFolder::named(name);
  const auto halves = split(device ? device->first_of({"dev"}) : "", ':');
  if (!device || halves.size() != 2) return std::nullopt;
  return describe(*device, makedev(parse_number(halves[0]).value_or(0), parse_number(halves[1]).value_or(0)));
}

void add_model_and_serial(BlockDevice& device) {
  std::vector<std::string> models;
  std::vector<std::string> serials;
  for (const PhysicalDisk& disk : device.disks) {
    const auto folder = DeviceFolder::named(disk.name);
    if (!folder) continue;
    models.push_back(folder->first_of({"device/model"}));
    serials.push_back(serial_of(*folder));
  }
  device.model = join_known(models);
  device.serial = join_known(serials);
}

Bytes capacity_of(const std::string& name) {
  return read_number("/sys/class/block/" + name + "/size").value_or(0) * 512;
}

bool has_vanished(const std::string& name) {
  if (capacity_of(name) == 0) return true;
  std::string folder = "/sys/class/block/" + name;
  if (exists(folder + "/partition")) folder += "/..";
  return read_line(folder + "/device/state").ends_with("offline") ||
         std::ranges::any_of(list_directory(folder + "/slaves"), has_vanished);
}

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
