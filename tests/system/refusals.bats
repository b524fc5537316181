#!/usr/bin/env bats
# What is not known to be safe is refused with its reason, and left as it is.
load ../lib/tierd

refuses() {
  btrfs filesystem sync "$pool" || true
  written=$(sectors_written)
  exits 3 tierd apply "$pool"
  says "$output" "$1"
  shows .placement.state blocked
  same "$(sectors_written)" "$written"
}

@test "a degraded filesystem" {
  common_pool
  umount "$pool"
  wipefs -qa "${disks[1]}"
  btrfs device scan --forget "${disks[0]}"
  unset 'disks[1]'
  mount_pool degraded
  refuses 'degraded: devid 2 missing'
  shows '.devices[1].health' missing
}

@test "a read-only filesystem" {
  common_pool
  mount -o remount,ro "$pool"
  refuses read-only
}

@test "mixed block groups" {
  MKFS_OPTIONS=--mixed make_pool raid1/raid1 hdd:20G hdd:20G
  add_disks ssd:10G ssd:10G
  refuses 'mixed block groups'
}

@test "a half-converted profile" {
  common_pool
  fallocate -l 2100M "$pool/more"
  btrfs balance start -dconvert=single,limit=1 "$pool"
  refuses half-converted
}

@test "someone's paused balance, which stays paused" {
  common_pool
  fallocate -l 300G "$pool/empty-chunks"
  rm "$pool/empty-chunks"
  btrfs filesystem sync "$pool"
  btrfs balance start --bg -d "$pool"
  eventually 30 btrfs balance pause "$pool"
  refuses 'balance paused'
  exits 0 tierd restore "$pool"
  same "$(<"$sysfs/exclusive_operation")" 'balance paused'
}

@test "a floor that steering would break" {
  common_pool
  manage 'mover: {min_free: 4T}'
  refuses 'would take free space below 4.0 TiB'
}

@test "a RAM disk gets no metadata unless its role is set by hand" {
  make_pool raid1/raid1 hdd:1T hdd:1T
  fill_pool
  mkdir "$scratch/ram"
  mount -t tmpfs -o size=200M ram "$scratch/ram"
  new_disk ssd:64G "$scratch/ram"
  btrfs device add -K "$disk" "$pool"
  exits 0 tierd apply "$pool"
  metadata_on 1 2
  says "$(shown '.devices[2].class_evidence')" 'backed by RAM'
  tierd init "$pool" >"$scratch/made" && mv "$scratch/made" "$config"
  exits 0 tierd apply
  metadata_on 1 2
  manage 'devices: {3: prefer-metadata}'
  exits 0 tierd apply
  same "$(chunks 'METADATA|SYSTEM' | grep -vc ' 3:')" 0
}
