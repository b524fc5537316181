#!/usr/bin/env bats
# btrfs-convert leaves a disk whose unallocated space lies in many holes, between short chunks for the tables of ext4.
load ../lib/tierd

@test "a converted ext4 disk gives up its metadata and its system chunk, and no SSD is fenced" {
  new_disk hdd:200G
  disks=("$disk")
  # Few inodes and a short journal, since a move writes their tables out in full.
  mkfs.ext4 -q -T largefile4 -J size=16 -E nodiscard,lazy_itable_init=1,lazy_journal_init=1 "$disk"
  btrfs-convert --no-progress "$disk" >/dev/null
  mount_pool
  fill_pool
  add_disks ssd:16G ssd:16G
  btrfs -q balance start -mconvert=raid1 "$pool"
  remember_pool
  same "$(tierd plan "$pool" --json | jq -c '[.. | .fences? | arrays | .[].devid] | unique')" '[1]'
  exits 0 tierd apply "$pool"
  metadata_on 2 3
  data_on 1
  unharmed
}
