#!/usr/bin/env bats
# A move that relieves busy readers is not put off for their sake. The disks seek, so that the move slows them down.
load ../lib/files
load ../lib/seeking

@test "readers that never pause get their fast file moved, one chunk after the other" {
  use_emulated_disks 3G
  make_pool raid1/raid1 hdd:64G hdd:64G
  short_chunks && btrfs -q balance start -d "$pool"
  btrfs -q subvolume create "$pool/live"
  random_file 400M "$pool/live/image"
  btrfs -q subvolume snapshot -r "$pool/live" "$pool/snapshot"
  add_disks ssd:24G ssd:24G
  manage && tierd apply >/dev/null
  manage 'data: {fast: [live], settle_time: 1s}' 'mover: {max_defer: 30m}'
  real_speed
  in_background workload read "$pool/live/image" 2 600 >/dev/null
  readers=$job
  start_daemon
  eventually 120 on_ssds "$pool/live/image"
  eventually 60 is_at_rest
  # Any btrfs command on the machine probes these disks too.
  ssds_serve_them() {
    slow=$(counted hdd 1) quick=$(counted ssd 1)
    sleep 1
    holds "$(counted ssd 1) - $quick > 20 * ($(counted hdd 1) - $slow)"
  }
  eventually 30 ssds_serve_them
  finish "$readers"
  stop_daemon
  holds "$(times_logged 'moved data chunk') >= 2"
}
