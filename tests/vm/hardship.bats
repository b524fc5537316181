#!/usr/bin/env bats
# What might harm the host's kernel.
load ../lib/guest

@test "a writer of 500 MiB a second never gets ENOSPC beside 16 GiB SSDs" {
  emulated_pool raid1/raid1 hdd hdd
  fill_pool 60
  add_emulated ssd:16G ssd:16G
  remember_pool
  manage
  set_speeds hdd hdd ssd ssd
  in_background workload allocate "$pool/stream" 500 600
  writer=$job
  start_daemon
  # On a slow host the writer outruns the move, and tierd must give way.
  eventually 180 eval 'metadata_on 3 4 || logged "stopped after two setbacks"'
  kill "$writer"
  wait "$writer"
  full_speed
  rm -r "$pool/stream"
  stop_daemon
  exits 0 tierd apply
  metadata_on 3 4
  unharmed
}

@test "a chunk that a swapfile holds is named, skipped and not retried" {
  emulated_pool single/single hdd
  btrfs filesystem mkswapfile --size 32M "$pool/swap"
  swapon "$pool/swap"
  add_emulated hdd:100G
  manage 'devices: {1: none}'
  start_daemon
  eventually 60 logged 'placement is blocked: data chunk'
  metadata_on 2
  workload metadata "$pool/more" 1 && sync && kill -HUP "$daemon" && sleep 2
  same "$(times_logged 'skipping it')" 1
}

@test "a chunk that cannot be read is named and skipped" {
  emulated_pool single/dup ssd
  head -c 8M /dev/urandom >"$pool/file"
  add_emulated hdd:100G
  stripe=$(chunks DATA | head -n 1 | cut -d: -f2)
  dd if=/dev/zero of=/dev/vda bs=1M count=8 seek="$stripe" oflag=seek_bytes,direct
  drop_caches
  manage 'devices: {1: metadata-only}'
  exits 3 tierd apply
  same "$(grep -c 'would not move (Input/output error)' <<<"$output")" 1
}

@test "after a move that slowed readers down, the daemon rests until they have gone" {
  readable_pool raid1/raid1 hdd hdd
  full_speed
  add_emulated ssd:40G ssd:40G
  set_speeds '8000 100000 1' '8000 100000 1' ssd ssd
  readers 2
  reader=$job
  manage 'mover: {max_defer: 30m}'
  start_daemon
  eventually 120 shows .placement.waiting_for foreground
  sleep 12
  same "$(times_logged 'moved ')" 1
  kill "$reader"
  eventually 120 metadata_on 3 4
}

@test "a filesystem forced read-only is reported and left alone" {
  emulated_pool raid1/raid1 hdd hdd
  add_emulated ssd:40G ssd:40G
  manage 'mover: {start_delay: 1h}'
  start_daemon
  eventually 60 logged 'placement is pending'
  set_speeds '0 -2 1' '0 -2 1' '0 -2 1' '0 -2 1'
  touch "$pool/file"
  btrfs filesystem sync "$pool" || true
  full_speed
  written=$(sectors_written)
  exits 3 tierd apply "$pool"
  says "$output" read-only
  eventually 60 logged 'blocked: the filesystem is read-only'
  says "$(tierd plan "$pool")" 'blocked: the filesystem is read-only'
  same "$(sectors_written)" "$written"
}

@test "readahead is capped while a disk is sick, and put back" {
  readable_pool raid1/raid1 sick hdd
  before=$(<"$sysfs/bdi/read_ahead_kb")
  manage "$devices" 'readahead_cap: 128K' 'read_policy: off'
  start_daemon
  readers 2
  eventually 30 grep -x 128 "$sysfs/bdi/read_ahead_kb"
  stop_daemon
  same "$(<"$sysfs/bdi/read_ahead_kb")" "$before"
}
