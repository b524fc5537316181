#!/usr/bin/env bats
# On the stand-in for a patched kernel. The boot fails if anything was done that crashes the real patches.
load ../lib/guest

@test "hints replace levers, are written once, and strict ones come with true free space and a warning" {
  common_pool
  manage 'devices: {1: data-only, 2: data-only, 3: metadata-only, 4: metadata-only}'
  says "$(tierd plan "$pool")" 'if one fills or is lost'
  faulty fail 'resize fallocate' 1
  exits 0 "${faulty[@]}" apply
  same "$(<"$scratch/calls")" ''
  hints_are 3 3 2 2
  metadata_on 3 4
  written=$(hints_written)
  : >"$config"
  exits 0 tierd apply "$pool"
  same "$(hints_written)" "$written"
  says "$(tierd init "$pool")" '4: metadata-only'
  exits 0 tierd status "$pool" --verbose
  says "$output" '4.0 TiB for data, and 128 GiB for metadata'
  says "$output" VETOED
  unharmed
}

@test "a series that ignores a lone SSD is noticed after one chunk, and steered" {
  echo 1 >/sys/module/btrfs/parameters/old_hints
  make_pool raid1/raid1c3 hdd:1T hdd:1T hdd:1T hdd:1T
  add_disks ssd:64G
  exits 0 tierd apply "$pool"
  echo 0 >/sys/module/btrfs/parameters/old_hints
  same "$(grep -c 'does not honour' <<<"$output")" 1
  same "$(chunks 'METADATA|SYSTEM' | grep -vc ' 5:')" 0
}

@test "a chunk that pairs the end of an HDD with an SSD fits both" {
  make_pool raid1/raid1 hdd:8G hdd:8300M
  add_disks ssd:8G ssd:8G
  exits 0 tierd apply "$pool"
  for index in {1..40}; do fallocate -l 256M "$pool/fill$index"; done
  sync -f "$pool"
  holds "$(chunks DATA | grep ' 2:' | grep -c ' [34]:') > 0"
  same "$(btrfs device usage --raw "$pool" | awk '$1 == "Unallocated:" && ($2 < 0 || $2 > 2^34)')" ''
}

@test "one surprise does not leave the hints distrusted for good" {
  common_pool
  tierd apply "$pool"
  sqlite3 "$scratch/state/tierd.db" "REPLACE INTO facts VALUES ('$uuid', 'hints-not-honoured', '$(uname -rv)')"
  tierd apply "$pool"
  shows .kernel.hints_honoured false
  same "$(at_time '+25 hours' "${tierd[@]}" status "$pool" --json | jq '.filesystems[0].kernel.hints_honoured')" true
}

@test "on the series for 6.12, data-only HDDs still get the data" {
  echo 1 >/sys/module/btrfs/parameters/series_6_12
  common_pool
  echo 3 | tee "$sysfs"/devinfo/[12]/type
  echo 1 | tee "$sysfs"/devinfo/[34]/type
  sparse_data 2
  data_on 1 2 3 4
  manage 'devices: {1: data-only, 2: data-only, 3: prefer-metadata, 4: prefer-metadata}'
  exits 0 tierd apply
  allocate_file new 10
  echo 0 >/sys/module/btrfs/parameters/series_6_12
  data_on 1 2
  metadata_on 3 4
}

@test "the model of the allocator holds under hints, for raid10 with an odd device too" {
  make_pool raid10/raid10 hdd:70G hdd:90G ssd:100G hdd:80G hdd:60G
  echo 2 | tee "$sysfs"/devinfo/[12]/type
  echo 1 >"$sysfs/devinfo/3/type"
  holds "$(check-allocator "$pool" 1) >= 8"
  echo 1 | tee "$sysfs"/devinfo/*/type
  echo 0 >"$sysfs/devinfo/5/type"
  holds "$(check-allocator "$pool" 2) >= 8"
}

@test "the hint is set again after a replace by an SSD, but not by an HDD" {
  common_pool
  echo 2 | tee "$sysfs"/devinfo/[34]/type
  manage 'mover: {start_delay: 1h}'
  start_daemon
  eventually 30 logged 'placement is pending'
  new_disk ssd:128G
  btrfs replace start -BfK 3 "$disk" "$pool"
  eventually 30 hints_are 0 0 2 2
  new_disk hdd:128G
  btrfs replace start -BfK 3 "$disk" "$pool"
  eventually 30 logged 'does not get the hint'
  hints_are 0 0 0 2
}

@test "nothing is written during a slow mount" {
  emulated_pool raid1/raid1 hdd hdd ssd ssd
  umount "$pool"
  printf 'interval: 100ms\nfilesystems: [match: UUID=%s]\n' "$uuid" >"$config"
  start_daemon
  set_speeds '300000 0 1' '300000 0 1' '300000 0 1' '300000 0 1'
  in_background mount_pool
  eventually 60 test -e "$sysfs/devinfo/3/type"
  kill -HUP "$daemon"
  tierd apply || true
  wait "$job"
  full_speed
  eventually 30 hints_are 0 0 1 1
  eventually 30 policy_is queue-adaptive
}

@test "a degraded pool gets no queue policy from anyone, and no moves" {
  common_pool
  echo queue >"$sysfs/read_policy"
  tierd pin "$pool" pid
  umount "$pool"
  wipefs -qa "${disks[1]}"
  btrfs device scan --forget "${disks[0]}"
  unset 'disks[1]'
  mount_pool degraded
  manage 'read_policy: queue'
  start_daemon
  eventually 30 logged 'cannot set queue'
  exits 3 tierd pin "$pool" queue-adaptive
  manage
  kill -HUP "$daemon"
  exits 0 tierd status --verbose
  stop_daemon
  for command in status plan init restore; do exits 0 tierd $command "$pool"; done
  exits 3 tierd migrate
  policy_is pid
  metadata_on 1 2
}

@test "tierd leaves queue when a device goes missing, and does not restore it" {
  emulated_pool raid1/raid1 hdd hdd
  echo queue >"$sysfs/read_policy"
  manage 'read_policy: queue-adaptive'
  start_daemon
  eventually 30 policy_is queue-adaptive
  # The kernel marks a device missing only when it mounts, so its word for it is covered.
  echo 1 >"$scratch/one"
  mount --bind "$scratch/one" "$sysfs/devinfo/2/missing"
  eventually 30 policy_is pid
  stop_daemon
  eventually 30 umount "$sysfs/devinfo/2/missing"
  policy_is pid
}

@test "read_policy: off leaves queue only while a device is missing" {
  emulated_pool raid1/raid1 hdd hdd
  echo queue >"$sysfs/read_policy"
  manage 'read_policy: off'
  start_daemon
  echo 1 >"$scratch/one"
  mount --bind "$scratch/one" "$sysfs/devinfo/2/missing"
  eventually 30 policy_is pid
  eventually 30 umount "$sysfs/devinfo/2/missing"
  eventually 30 policy_is queue
}

@test "one reader on an uneven mirror is pinned to the fast disk" {
  readable_pool raid1/raid1 hdd ssd
  # So far apart that the SSD stays the faster one on a busy host.
  set_speeds '18000 8000 2' instant
  start_daemon
  readers 1
  eventually 30 policy_is devid:2
}

@test "check-kernel tells 'would lose' from 'cannot tell', for plain and compressed modules" {
  make_pool single/dup hdd:10G
  for stock in "${TIERD_KERNEL%/*}"/stock-6.1{,2}-*; do
    release=$(ls "$stock/lib/modules")
    exits 3 tierd migrate --check-kernel "$release" --root "$stock"
    says "$output" 'would lose: hints'
    says "$output" 'would lose: queue-adaptive'
  done
  exits 0 tierd migrate "$pool"
  umount "$pool"
  exits 3 tierd migrate --check-kernel "$release" --root "$stock"
  cp -r "$stock/boot" "$scratch"
  rm "$scratch"/boot/vmlinuz*
  exits 1 tierd migrate --check-kernel "$release" --root "$scratch"
  says "$output" 'cannot tell: hints'
  head -c 9000 /dev/urandom >"$scratch/state/tierd.db"
  exits 1 tierd migrate --check-kernel "$release" --root "$stock"
  says "$output" 'cannot tell: the features in use'
}

@test "each sysfs write fails once, and the next run converges" {
  emulated_pool raid1/raid1 hdd hdd
  add_emulated ssd:40G ssd:40G
  for at in 1 2 3; do
    faulty fail sysfs $at
    exits 1 "${faulty[@]}" migrate "$pool"
    says "$output" 'Input/output error'
    echo pid >"$sysfs/read_policy"
    echo 0 >"$sysfs/devinfo/3/type"
    rm -rf "$scratch/state"
  done
  exits 0 tierd migrate "$pool"
  hints_are 0 0 1 1
  metadata_on 3 4
}

@test "files are promoted with the hints for a lever, and a cancelled drain puts the hint back" {
  emulated_pool raid1/raid1 hdd hdd
  short_chunks
  head -c 1M /dev/urandom >"$pool/image"
  add_emulated ssd:40G ssd:40G
  faulty fail resize 1
  exits 0 "${faulty[@]}" promote "$pool/image"
  same "$(share_on '3 4' "$pool/image") $(<"$scratch/calls")" '100.00 '
  hints_are 0 0 1 1
  exits 0 tierd drain 4 "$pool"
  hints_are 0 0 1 5
  exits 0 tierd drain --cancel 4 "$pool"
  shows '| .devices[3] | [.hint, .role_source]' '["prefer-metadata","detected"]'
}
