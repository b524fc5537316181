#!/usr/bin/env bats
# Classes of real device stacks. The guest has an NVMe drive and a USB stick besides its virtio disks.
load ../lib/guest
load ../lib/files
export DM_DISABLE_UDEV=1

@test "the class comes from the physical disks beneath, with the evidence" {
  modprobe -d "$TIERD_KERNEL" -a nvme xhci_pci usb_storage sd_mod dm_crypt aes_generic ecb xts algif_skcipher bcache
  eventually 60 test -b /dev/nvme0n1 -a -b /dev/sda
  echo ',' | sfdisk -q /dev/nvme0n1

  new_disk ssd:2G
  dmsetup create volume --table "0 4000000 linear $disk 0"
  cryptsetup -q luksFormat --type luks1 --pbkdf-force-iterations 1000 /dev/mapper/volume "$BATS_TEST_FILENAME"
  cryptsetup open --key-file "$BATS_TEST_FILENAME" /dev/mapper/volume secret

  new_disk hdd:2G
  make-bcache -B "$disk"
  echo "$disk" >/sys/fs/bcache/register
  eventually 30 test -b /dev/bcache0
  echo 0 >/sys/block/bcache0/queue/rotational
  echo 0 >/sys/block/sda/queue/rotational

  disks=(/dev/nvme0n1p1 /dev/mapper/secret /dev/bcache0 /dev/vda /dev/sda)
  mkfs.btrfs -qfK -d single -m raid1 "${disks[@]}"
  mount_pool
  shows '| [.devices[].class]' '["ssd","ssd","hdd","unknown","ssd"]'
  shows '| [.devices[] | select(.role == "prefer-metadata").devid]' '[1,2]'
  exits 0 tierd status "$pool" --verbose
  says "$output" '1: nvme0n1 is NVMe'
  says "$output" '4: vda is a virtual disk, whose rotational flag proves nothing'
  says "$output" '5: sda is on USB'

  mkdir -p /dev/disk/by-id
  ln -s ../../vda /dev/disk/by-id/virtio-serial-vda
  says "$(tierd init "$pool")" /dev/disk/by-id/virtio-serial-vda
  manage 'devices: {/dev/disk/by-id/virtio-serial-vda: {class: ssd}}'
  shows '.devices[3].role' prefer-metadata
}

@test "init does not put both copies on two volumes of one SSD" {
  modprobe -d "$TIERD_KERNEL" dm_mod
  make_pool raid1/raid1 hdd:100G hdd:100G
  new_disk ssd:32G
  for half in 0 1; do
    dmsetup create "half$half" --table "0 $((2 ** 25)) linear $disk $((half * 2 ** 25))"
    btrfs device add -Kf "/dev/mapper/half$half" "$pool"
  done
  rm "$config"
  exits 0 tierd init "$pool" --write
  exits 0 tierd apply
  same "$(chunks 'METADATA|SYSTEM' | grep -c ' 3:.* 4:\| 4:.* 3:')" 0
  same "$(chunks 'METADATA|SYSTEM' | grep -vc ' [34]:')" 0
}

@test "a SATA disk that calls itself removable is classed by its bus" {
  modprobe -d "$TIERD_KERNEL" -a ahci sd_mod
  eventually 60 eval 'ls /sys/bus/pci/drivers/ahci/*/ata*/host*/target*/*/block/*/removable'
  name=$(basename /sys/bus/pci/drivers/ahci/*/ata*/host*/target*/*/block/*)
  echo 1 >"$scratch/one"
  mount --bind "$scratch/one" "/sys/block/$name/removable"
  make_pool raid1/raid1 hdd:100G hdd:100G
  eventually 60 btrfs device add -Kf "/dev/$name" "$pool"
  shows '.devices[2] | [.class, .role]' '["ssd","prefer-metadata"]'
}

@test "hot finds the files on encrypted disks" {
  modprobe -d "$TIERD_KERNEL" -a dm_crypt aes_generic ecb xts
  for name in first second; do
    new_disk hdd:8G
    dmsetup create $name --table "0 $((2 ** 23)) crypt aes-xts-plain64 $(printf %064d 12) 0 $disk 4096"
  done
  disks=(/dev/mapper/{first,second})
  mkfs.btrfs -qfK -d raid0 -m raid1 "${disks[@]}"
  mount_pool
  numbered_files "$pool/load" 30 200K
  in_background file-user skewed "$pool/load" 14 1 600 50 >/dev/null
  exits 0 tierd hot "$pool" --for 8s --json
  finish "$job"
  same "$(jq -r '[.filesystems[0].files[:3][].path | sub(".*/"; "")] | sort | join(" ")' <<<"$output")" '14 15 16'
}
