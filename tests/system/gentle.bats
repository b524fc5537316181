#!/usr/bin/env bats
# When the daemon holds back.
load ../lib/tierd

waits_for() {
  eventually 30 logged "$1"
  metadata_on 1 2
}

@test "pause ends a move at once, outlasts a restart, lets a replace through, and resume plans afresh" {
  common_pool
  manage
  hold_mid_move run
  exits 1 flock --nonblock "/run/btrfs-maintenance-running.$uuid" true
  exits 0 tierd pause "$pool"
  nothing_left_over
  kill_with_children "$job"
  rm -r "$scratch/run"
  start_daemon
  shows .paused true
  says "$(tierd status "$pool")" 'moves are paused'
  new_disk ssd:128G
  btrfs replace start -BfK 4 "$disk" "$pool"
  exits 3 tierd apply
  metadata_on 1 2
  exits 0 tierd resume
  eventually 60 metadata_on 3 4
}

@test "pause stops a running apply too, and a timed pause ends by itself" {
  common_pool
  manage
  hold_mid_move apply
  exits 0 tierd pause --for 2s
  nothing_left_over
  start_daemon
  eventually 60 metadata_on 3 4
}

@test "a move is cancelled before the machine sleeps" {
  common_pool
  manage
  start_logind
  hold_mid_move run
  touch "$scratch/sleep"
  wait "$logind"
  nothing_left_over
  waits_for 'about to suspend'
}

@test "quota groups need an opt-in" {
  common_pool
  btrfs quota enable "$pool"
  exits 3 tierd apply "$pool"
  says "$output" allow_quotas
  manage 'mover: {allow_quotas: true}'
  exits 0 tierd apply
  metadata_on 3 4
}

@test "the daemon waits for its window, for btrfsmaintenance, for a send and for a scrub" {
  common_pool
  btrfs subvolume create "$pool/live" && cp "$pool/kept/large" "$pool/live"
  btrfs subvolume snapshot -r "$pool/live" "$pool/snapshot"
  manage "mover: {windows: [$(LC_ALL=C date -d '+3 days' +%a)]}"
  start_daemon
  waits_for "waiting for $(LC_ALL=C date -d '+3 days' +%a)"

  mkfifo "$scratch/stream"
  in_background btrfs send "$pool/snapshot" 1<>"$scratch/stream"
  send=$job
  in_background flock "/run/btrfs-maintenance-running.$uuid" sleep 600
  eventually 30 test -e "/run/btrfs-maintenance-running.$uuid"
  manage && kill -HUP "$daemon"
  waits_for btrfsmaintenance
  kill_with_children "$job"
  eventually 30 shows '.placement.reason | contains("btrfs send")' true

  echo 1000000 >"$sysfs/devinfo/1/scrub_speed_max"
  in_background btrfs scrub start -B "$pool"
  eventually 30 shows '.placement.reason | contains("a scrub")' true
  kill_with_children "$send"
  metadata_on 1 2
  echo 0 >"$sysfs/devinfo/1/scrub_speed_max"
  eventually 60 metadata_on 3 4
}

@test "another tool's balances are repaired within the daily budget, and the tool is named" {
  common_pool 100
  INTERVAL=100ms manage 'mover: {daily_budget: 150M}'
  start_daemon
  for _ in 1 2; do
    eventually 60 metadata_on 3 4
    # Moves cost no budget until the pool has converged once.
    eventually 60 shows .placement.state converged
    scatter_metadata
  done
  eventually 60 logged 'for repeat moves is spent, after a balance by `btrfs balance start'
  stop_daemon
  scatter_metadata
  start_daemon
  eventually 30 shows .placement.waiting_for budget
  metadata_on 1 2
}

@test "the daemon begins no move while snapper runs" {
  common_pool
  cp "$(command -v sleep)" "$scratch/snapper"
  in_background "$scratch/snapper" 600
  snapper=$job
  manage
  start_daemon
  waits_for 'waiting for snapper'
  kill_with_children "$snapper"
  eventually 60 metadata_on 3 4
}
