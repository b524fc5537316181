#include "block/block_device.hpp"

#include <libudev.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "block/udev_lock.hpp"

namespace tierd {
namespace {

using OwnedDevice = std::unique_ptr<udev_device, decltype(&udev_device_unref)>;

OwnedDevice owned(udev_device* device) { return {device, udev_device_unref}; }

udev* udev_context() {
  thread_local const std::unique_ptr<udev, decltype(&udev_unref)> context(udev_new(), udev_unref);
  return context.get();
}

OwnedDevice device_named(const std::string& name) {
  return owned(udev_device_new_from_subsystem_sysname(udev_context(), "block", name.c_str()));
}

std::string or_empty(const char* text) { return text == nullptr ? "" : trimmed(text); }

std::string first_attribute(udev_device* device, std::initializer_list<const char*> attributes) {
  for (const char* attribute : attributes) {
    if (std::string value = or_empty(udev_device_get_sysattr_value(device, attribute)); !value.empty()) return value;
  }
  return "";
}

std::set<std::string> of_ancestors(udev_device* device, const char* (*property)(udev_device*)) {
  std::set<std::string> values;
  while ((device = udev_device_get_parent(device)) != nullptr) values.insert(or_empty(property(device)));
  return values;
}

bool is_in_ram(const std::string& file) {
  if (file.starts_with("/memfd:") || file.starts_with("/dev/zram") || file.starts_with("/dev/ram")) return true;
  // The folder, since the file may have been deleted.
  struct statfs status {};
  if (statfs(parent_of(file).c_str(), &status) != 0) return false;
  return (status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC) && !device_number(file);
}

Attachment attachment(udev_device* disk) {
  const std::string name = udev_device_get_sysname(disk);
  const std::string path = udev_device_get_syspath(disk);
  const auto is_below = [&](const char* folder) { return path.find(folder) != std::string::npos; };
  if (name.starts_with("zram") || name.starts_with("ram")) return Attachment::ram;
  // Older kernels call every disk on a hot-plug SATA port removable.
  const bool on_sata_or_sas = is_below("/ata") || is_below("/end_device-");
  if ((first_attribute(disk, {"removable"}) == "1" && !on_sata_or_sas) ||
      first_attribute(disk, {"device/type"}) == "SD")
    return Attachment::removable;
  const auto buses = of_ancestors(disk, udev_device_get_subsystem);
  if (buses.contains("usb")) return Attachment::usb;
  if (name.starts_with("nvme")) return Attachment::nvme;
  if (name.starts_with("nbd") || name.starts_with("rbd") || is_below("/session")) return Attachment::network;
  const std::string vendor = first_attribute(disk, {"device/vendor"});
  if (buses.contains("virtio") || buses.contains("xen") || buses.contains("vmbus") || vendor == "QEMU" ||
      vendor == "VMware")
    return Attachment::virtual_disk;
  const auto drivers = of_ancestors(disk, udev_device_get_driver);
  const bool behind_raid = std::ranges::any_of(std::array{"megaraid_sas", "hpsa", "aacraid", "smartpqi"},
                                               [&](const char* driver) { return drivers.contains(driver); });
  return behind_raid ? Attachment::raid_controller : Attachment::direct;
}

// The physical disks at the bottom of a stack.
struct Leaves {
  std::vector<PhysicalDisk> disks;
  std::vector<std::string> backing_files;  // one for each disk; empty unless it is a loop device
  std::vector<std::string> ids;
  std::vector<std::string> models;
  std::vector<std::string> serials;
  bool some_vanished = false;
};

void add_leaf(udev_device* device, const std::string& backing_file, Leaves& leaves) {
  PhysicalDisk disk{udev_device_get_sysname(device), backing_file.empty() ? attachment(device) : Attachment::direct};
  if (std::ranges::count(leaves.disks, disk.name, &PhysicalDisk::name) > 0) return;
  if (const std::string flag = first_attribute(device, {"queue/rotational"}); !flag.empty())
    disk.rotational = flag == "1";
  leaves.disks.push_back(disk);
  leaves.backing_files.push_back(backing_file);
  leaves.ids.push_back(backing_file.empty()
                           ? first_attribute(device, {"wwid", "device/wwid", "serial", "device/serial"})
                           : backing_file);
  leaves.models.push_back(first_attribute(device, {"device/model"}));
  // Where udevd runs, it has asked the disk for the serial that is printed on it.
  const std::string serial = or_empty(udev_device_get_property_value(device, "ID_SERIAL_SHORT"));
  leaves.serials.push_back(serial.empty() ? first_attribute(device, {"serial", "device/serial", "device/wwid", "wwid"})
                                          : serial);
  leaves.some_vanished |= first_attribute(device, {"device/state"}).ends_with("offline");
}

void collect_leaves(udev_device* device, Leaves& leaves) {
  if (device != nullptr && or_empty(udev_device_get_devtype(device)) == "partition")
    device = udev_device_get_parent(device);
  if (device == nullptr || first_attribute(device, {"size"}) == "0") {
    leaves.some_vanished = true;
    return;
  }
  const std::string backing_file = first_attribute(device, {"loop/backing_file"});
  const auto lower = list_directory(std::string(udev_device_get_syspath(device)) + "/slaves");
  if (lower.empty()) add_leaf(device, backing_file, leaves);
  for (const std::string& name : lower) collect_leaves(device_named(name).get(), leaves);
}

std::string join_known(std::vector<std::string> values) {
  std::erase(values, "");
  return join(values);
}

std::optional<BlockDevice> describe(const std::function<OwnedDevice()>& look_up) {
  Leaves leaves;
  BlockDevice described;
  {
    const auto lock = lock_udev();
    const OwnedDevice device = look_up();
    if (!device) return std::nullopt;
    collect_leaves(device.get(), leaves);
    described.name = base_name(udev_device_get_syspath(device.get()));
    described.number = udev_device_get_devnum(device.get());
  }
  // Outside the lock, since a backing file's filesystem may hang.
  for (std::size_t i = 0; i < leaves.disks.size(); ++i) {
    const std::string& file = leaves.backing_files[i];
    if (!file.empty() && is_in_ram(file)) leaves.disks[i].attachment = Attachment::ram;
  }
  std::ranges::sort(leaves.ids);
  described.disks = leaves.disks;
  described.hardware_id = join_known(leaves.ids);
  described.model = join_known(leaves.models);
  described.serial = join_known(leaves.serials);
  described.vanished = leaves.some_vanished;
  return described;
}

}  // namespace

std::optional<dev_t> device_number(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISBLK(status.st_mode) ? std::optional(status.st_rdev) : std::nullopt;
}

std::optional<BlockDevice> block_device(dev_t number) {
  return describe([&] { return owned(udev_device_new_from_devnum(udev_context(), 'b', number)); });
}

std::optional<BlockDevice> block_device(const std::string& name) {
  return describe([&] { return device_named(name); });
}

Bytes capacity_of(const std::string& name) {
  return read_number("/sys/class/block/" + name + "/size").value_or(0) * 512;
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
