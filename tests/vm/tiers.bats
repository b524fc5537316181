#!/usr/bin/env bats
# Relocation and landing under another kernel: one without size classes, or one with hints. The pools are small, since
# the emulator is slow.
load ../lib/guest
load ../lib/files

@test "snapshotted and compressed files move past the gaps, and new data lands and drains" {
  emulated_pool raid1/raid1 hdd hdd
  mount -o remount,compress=zstd:1 "$pool"
  short_chunks
  btrfs -q balance start -d "$pool" # the first chunk is a long one
  for index in {0..23}; do fallocate -l 12M "$pool/old$index"; done
  btrfs -q subvolume create "$pool/kept"
  some_files "$pool/kept" && seq 200000 >"$pool/kept/text"
  btrfs -q subvolume snapshot -r "$pool/kept" "$pool/first"
  rm "$pool"/old*[02468]
  add_emulated ssd:40G ssd:40G
  remember_pool
  manage 'data: {fast: [kept]}'
  used=$(disk_usage)
  exits 0 "${tierd[@]}" apply
  same "$(share_on '3 4' "$pool/first") $(disk_usage)" "100.00 $used"
  manage
  exits 0 "${tierd[@]}" demote "$pool/kept"
  same "$(share_on '3 4' "$pool/first") $(disk_usage)" "0.00 $used"

  [[ -e $sysfs/allocation/data/size_classes ]] && budget=1G || budget=512M
  INTERVAL=1s manage "data: {writes: true, write_room: 150M, budget: $budget}"
  NO_AUDIT=1 start_daemon
  for round in 1 2 3 4; do
    eventually 300 has_room_for_writes
    sent=$(shown .claims.promoted_today_bytes)
    mkdir "$pool/new$round"
    # Preallocated, so that only a drain has to write them.
    for index in {1..5}; do fallocate -l 24M "$pool/new$round/$index"; done
    head -c 1M /dev/urandom >"$pool/new$round/plain" && seq 100000 >"$pool/new$round/text"
    sync -f "$pool"
    on_ssds "$pool/new$round"
    eventually 300 has_seen_landing "$sent" 90
  done
  eventually 300 has_room_for_writes
  holds "$(share_on '3 4' "$pool/new1") < 50"
  stop_daemon
  unharmed
}
