#!/usr/bin/env bats
# Each suggested command is pasted into a shell as it was printed, and must then do what was promised.
load ../lib/tierd

# So that a command that is wrapped or badly quoted fails.
use_awkward_mount_point() {
  pool="$scratch/Bob's  \$pool of photographs and other such things"
  mkdir "$pool"
}

profiles_of() { btrfs filesystem df "$pool" | sed -n "s/^$1, \([^:]*\):.*/\1/p" | paste -sd ' '; }

@test "one single data chunk in a raid1 pool is named, and the command leads back to raid1" {
  use_awkward_mount_point
  make_pool raid1/raid1 hdd:1T hdd:1T
  fill_pool
  fallocate -l 1015M "$pool/filler" && fallocate -l 20M "$pool/last" && rm "$pool/filler" && sync -f "$pool"
  btrfs -q balance start -f -dconvert=single,limit=1 "$pool"
  same "$(profiles_of Data | wc -w)" 2
  shows .profiles.data raid1
  exits 1 tierd check "$pool"
  follow "$(tierd status "$pool")" convert
  same "$(profiles_of Data)" RAID1
  exits 0 tierd check "$pool"
}

@test "a single or dup system chunk is named, and the command mirrors it" {
  for profile in single dup; do
    common_pool
    btrfs -q balance start -f "-sconvert=$profile" "$pool"
    tierd apply "$pool" || (($? == 3))
    same "$(holders Metadata)" '3 4'
    exits 1 tierd check "$pool"
    says "$output" "the system chunk is $profile"
    follow "$(tierd status "$pool")" -sconvert
    same "$(profiles_of System)" RAID1
    exits 0 tierd apply "$pool"
    metadata_on 3 4
    umount "$pool"
  done
}

@test "misplaced metadata, a pause, a crash and dup metadata" {
  use_awkward_mount_point
  make_pool single/dup hdd:1T
  add_disks ssd:64G ssd:64G
  follow "$(tierd status "$pool")" convert
  same "$(profiles_of Metadata) $(profiles_of System)" 'RAID1 RAID1'
  sizes_before=$(sizes)
  hold_mid_move apply "$pool"
  kill_with_children "$job"
  follow "$(tierd status "$pool")" 'tierd restore'
  nothing_left_over
  tierd pause "$pool"
  follow "$(tierd status "$pool")" 'tierd resume'
  follow "$(tierd status "$pool")" 'tierd plan'
  follow "$(tierd status "$pool")" 'tierd apply'
  metadata_on 2 3
}

@test "someone's paused balance" {
  common_pool
  for verb in resume cancel; do
    allocate_file empty-chunks 300 && rm "$pool/empty-chunks" && sync -f "$pool"
    btrfs balance start --bg -dusage=0 "$pool"
    eventually 30 btrfs balance pause "$pool"
    follow "$(tierd plan "$pool")" "balance $verb"
    shows .placement.state pending
  done
}

@test "striped metadata that cannot be placed" {
  make_pool raid1/raid5 hdd:200G hdd:200G hdd:200G
  fill_pool
  age_pool 3 1
  add_disks ssd:64G ssd:64G
  exits 3 tierd apply "$pool"
  follow "$output" convert
  exits 0 tierd apply "$pool"
  metadata_on 4 5
}

@test "metadata with no room to grow in" {
  make_pool raid1/raid1c3 hdd:40G hdd:40G hdd:40G
  fill_pool
  sparse_data 55
  add_disks ssd:64G
  exits 3 tierd apply "$pool"
  follow "$output" dusage
  exits 0 tierd apply "$pool"
}

@test "error counts stop moves until they are cleared, or until they are a day old" {
  common_pool
  corrupt_and_scrub() {
    dd if=/dev/zero of="$scratch/disk0" bs=1M count=8 seek="$(chunks DATA | grep -om 1 ' 1:[0-9]*' | cut -d: -f2)" oflag=seek_bytes conv=notrunc
    btrfs scrub start -B "$pool" || true
  }
  corrupt_and_scrub
  exits 2 tierd check "$pool"
  exits 3 tierd apply "$pool"
  says "$output" 'new errors on devid 1'
  metadata_on 1 2
  follow "$(tierd status "$pool")" 'btrfs scrub'
  follow "$(tierd status "$pool")" 'device stats'
  exits 0 tierd apply "$pool"
  scatter_metadata
  corrupt_and_scrub
  exits 3 tierd apply "$pool"
  exits 0 at_time '+25 hours' "${tierd[@]}" apply "$pool"
  metadata_on 3 4
}
