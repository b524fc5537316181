#include "policies/roles/roles.hpp"

#include <gmock/gmock.h>

namespace tierd {
namespace {

using testing::HasSubstr;

const PhysicalDisk kSata{"sda", Attachment::direct, true};
const PhysicalDisk kNvme{"nvme0n1", Attachment::nvme, false};

Role role_beside_an_hdd(const std::vector<PhysicalDisk>& disks) {
  return choose_roles({{.detected = classify({kSata})}, {.detected = classify(disks)}}).back().role;
}

TEST(Roles, OnlyLastingFlashIsDetectedAsAMetadataDevice) {
  EXPECT_EQ(role_beside_an_hdd({kNvme}), Role::prefer_metadata);
  EXPECT_EQ(role_beside_an_hdd({kNvme, kSata}), Role::prefer_data);
  for (const Attachment passing : {Attachment::usb, Attachment::removable, Attachment::ram, Attachment::network}) {
    EXPECT_EQ(role_beside_an_hdd({{"x", passing, false}}), Role::prefer_data);
  }
}

TEST(Roles, AFlagThatProvesNothingGivesNoClass) {
  const Classification virtio = classify({{"vda", Attachment::virtual_disk, true}});
  EXPECT_EQ(virtio.device_class, DeviceClass::unknown);
  EXPECT_THAT(virtio.evidence, HasSubstr("proves nothing"));
  const auto choices =
      choose_roles({{.detected = virtio}, {.detected = virtio, .rule = DeviceRule{.device_class = DeviceClass::ssd}}});
  EXPECT_EQ(choices[1].role, Role::prefer_metadata);
}

TEST(Roles, APoolOfSsdsAloneHasNoMetadataDevice) {
  EXPECT_EQ(choose_roles({{.detected = classify({kNvme})}}).front().role, Role::prefer_data);
}

TEST(Roles, AnEntryByDevidStaysWithItsDisk) {
  RoleFacts member{.id = 4,
                   .device_uuid = "first",
                   .detected = classify({kSata}),
                   .rule = DeviceRule{Role::metadata_only},
                   .listed_by_devid = true};
  member.binding = choose_roles({member}).front().binding;
  EXPECT_EQ(choose_roles({member}).front().role, Role::metadata_only);
  member.device_uuid = "second";
  const RoleChoice choice = choose_roles({member}).front();
  EXPECT_EQ(choice.role, Role::prefer_data);
  EXPECT_THAT(choice.warning, HasSubstr("new disk"));
}

}  // namespace
}  // namespace tierd
