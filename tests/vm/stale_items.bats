#!/usr/bin/env bats
# Stale block group items, provoked during a step in chunks that hold another program's extents.
load ../lib/tierd

# provoke CHUNK_SIZE: until the kernel has recorded a new chunk as empty, although an extent of 256 MiB lies there
provoke() {
  local try
  echo "$1" >"$sysfs/allocation/data/chunk_size"
  for ((try = 0; try < 60; try++)); do
    chrt --fifo 1 fallocate -l 256M "$pool/$try"
    if has_false_zero; then return; fi
  done
  fail 'the kernel left no stale item'
}

# Quicker than `btrfs check`.
has_false_zero() {
  btrfs filesystem sync "$pool"
  blockdev --flushbufs "${disks[@]}"
  btrfs inspect-internal dump-tree --noscan -t extent "${disks[@]}" | awk '
    $1 == "item" {start = $4}
    $5 == "EXTENT_ITEM" {extent = $4}
    /block group used 0 / && start == extent {found = 1}
    END {exit !found}'
}

is_stale() {
  exits 1 btrfs check --force "${disks[0]}"
  says "$output" 'used 0 but extent items used'
}

# Holds `apply` in its first step, before the guard has a fence up. Sets $job.
hold_in_step() {
  make_pool raid1/raid1 hdd:256G hdd:256G
  mkdir "$pool/kept"
  # It stays in the metadata. A chunk of small extents would have room to spare, and no worker would make another.
  echo kept >"$pool/kept/file"
  add_disks ssd:64G ssd:64G
  remember_pool
  faulty wait xattr 1
  in_background "${faulty[@]}" apply "$pool" &>>"$scratch/log"
  eventually 60 test -s "$scratch/calls"
}

# As a power cut and a reboot would.
cut_and_mount_again() {
  kill_with_children "$job"
  umount "$pool"
  rm "/run/tierd-locks/$uuid.audit"
  # The cleaner, which would delete the chunk, is not woken before the first commit interval has passed.
  mount_pool commit=300,discard=async
}

repair_and_restore() {
  umount "$pool"
  btrfs check --repair --force "${disks[0]}" &>>"$scratch/log"
  mount_pool
  exits 0 tierd restore "$pool"
  unharmed
}

@test "a step finds a stale item and has it written anew" {
  hold_in_step
  provoke 1G
  is_stale
  touch "$scratch/calls.go"
  wait "$job"
  logged 'tierd had it write the record anew'
  unharmed
}

@test "after a crash, a full chunk with a stale item is moved, or else the cure is named" {
  hold_in_step
  provoke 256M
  kill_with_children "$job"
  faulty fail balance 1
  run "${faulty[@]}" restore "$pool"
  says "$output" 'Before you unmount or reboot, run `btrfs balance start -dvrange='
  is_stale
  exits 0 tierd restore "$pool"
  says "$output" 'tierd moved the chunk'
  unharmed
}

@test "once a mount has believed a stale item, nothing moves until it is repaired" {
  hold_in_step
  provoke 1G
  cut_and_mount_again
  exits 1 tierd apply "$pool"
  says "$output" 'run `btrfs check --repair`'
  repair_and_restore
}

@test "a power cut while files are copied is followed by a check too, although it leaves no undo record" {
  make_pool raid1/raid1 hdd:256G hdd:256G
  short_chunks
  mkdir "$pool/kept"
  head -c 1M /dev/urandom >"$pool/kept/file"
  sync -f "$pool"
  btrfs -q balance start -d "$pool" # the first chunk is a long one
  add_disks ssd:64G ssd:64G
  remember_pool
  manage
  faulty hang dedupe 1
  in_background "${faulty[@]}" promote "$pool/kept" &>>"$scratch/log"
  eventually 120 test -s "$scratch/calls"
  exits 1 getfattr -n trusted.tierd.undo "$pool"
  # No worker makes a chunk while those of medium extents have room to spare.
  data=$sysfs/allocation/data
  while (($(<"$data/total_bytes") - $(<"$data/bytes_used") - $(<"$data/bytes_reserved") > 128 << 20)); do
    fallocate -l 8M "$(mktemp -p "$pool")"
  done
  provoke 1G
  cut_and_mount_again
  start_daemon
  eventually 60 logged 'run `btrfs check --repair`'
  stop_daemon
  exits 1 tierd restore "$pool"
  says "$output" 'run `btrfs check --repair`'
  repair_and_restore
}
