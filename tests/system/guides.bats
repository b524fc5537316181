#!/usr/bin/env bats
# Each guide's commands, as they are written. Those that lose a disk are in tests/vm/guides.bats.
load ../lib/guides

@test "every guide has a test" {
  for page in docs/guides/*.md; do grep -qF "follow_guide $page" tests/{system,vm}/guides.bats || fail "$page has none"; done
}

@test "the README" {
  guide_pool sda sdb
  follow_guide README.md
  metadata_on 3 4
}

@test "a NAS with two SSDs" {
  guide_pool sda sdb
  follow_guide docs/guides/nas-with-two-ssds.md
  metadata_on 3 4
  exits 0 tierd check
}

@test "large SSDs" {
  migrated_pool && start_daemon
  follow_guide docs/guides/large-ssds.md
  on_ssds "$pool/home"
  on_hdds "$pool/vm"
}

@test "one SSD and one HDD" {
  guide_pool sda nvme0n1
  [[ $(<"$sysfs/read_policy") != '[pid]' ]] || says "$(tierd status "$pool")" 'tierd cannot speed this pool up'
  follow_guide docs/guides/one-ssd-one-hdd.md
  [[ $(<"$sysfs/read_policy") != '[pid]' ]] || logged 'tierd cannot speed this pool up'
  ssds=2 on_ssds "$pool/home" "$pool/vm"
  ssds=2 on_hdds "$pool/backups"
}

@test "fast folders and hot files" {
  migrated_pool && start_daemon
  follow_guide docs/guides/fast-and-hot-files.md
  on_ssds "$pool/vm"
  on_hdds "$pool/backups"
}

@test "databases and virtual machines" {
  migrated_pool && start_daemon
  btrfs -q subvolume snapshot -r "$pool" "$pool/snapshot"
  follow_guide docs/guides/databases-and-vms.md
  on_ssds "$pool/vm" "$pool/snapshot/vm"
}

@test "fast writes" {
  migrated_pool && start_daemon
  follow_guide docs/guides/fast-writes.md
  eventually 60 has_room_for_writes
  random_file 30M "$pool/film" && sync -f "$pool"
  on_ssds "$pool/film"
}

@test "growing, replacing and converting" {
  migrated_pool && start_daemon
  follow_guide docs/guides/replacing.md
  metadata_on 3 4
  data_on 1 2 5
}

@test "taking the SSDs out again" {
  migrated_pool
  mount -o remount,compress=zstd "$pool"
  seq 2000000 >"$pool/vm/log" && sync -f "$pool"
  used=$(disk_usage) && rm "$scratch"/etc/conf.d/*
  # As a copy, which is unpacked.
  manage 'data: {budget: 0}' && tierd apply >/dev/null
  manage "data: {fast: [vm], $copies_only}" && tierd apply >/dev/null
  holds "$(disk_usage) > $used"
  manage 'data: {small: true, fast: [vm]}' && tierd apply >/dev/null
  on_ssds "$pool/home" "$pool/vm"
  sed -i '/^filesystems/,$d' "$config" && tierd init "$pool" --write
  start_daemon
  follow_guide docs/guides/removing-ssds.md
  same "$(sizes | grep -o '[0-9]*:' | paste -sd '')" 1:2:
  [[ ! -e $pool/.tierd ]]
  holds "$(disk_usage) <= $used"
}

@test "living with snapper, btrbk and bees" {
  migrated_pool && start_daemon
  btrfs -q subvolume snapshot -r "$pool" "$pool/snapshot"
  follow_guide docs/guides/snapper-btrbk-bees.md
  says "$(<"$scratch/log")" 'no backup grows'
  on_ssds "$pool/vm"
  on_ssds "$pool/snapshot/vm"
}
