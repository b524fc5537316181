#!/usr/bin/env bats
# Health and steering on a kernel with round-robin and devid.
load ../lib/guest

@test "a disk that turns slow is avoided, gets its share back, and all is in the history" {
  readable_pool raid1/raid1 hdd hdd
  start_daemon
  readers 4
  reading=$job
  sleep 3
  speed 1 sick
  eventually 30 policy_is devid:2
  holds "$(share_of_reads 1) <= 3"
  exits 0 tierd status "$pool" --verbose
  says "$output" 'devid 1 (/dev/vda, serial serial-vda) is slow'
  says "$output" 'steered around it'
  speed 1 hdd
  eventually 120 policy_is pid
  holds "$(share_of_reads 1) >= 35"
  stop_daemon
  same "$(tierd history "$pool" --json | jq -c '[.events[] | select(.kind != "placement") | .reason] | sort')" \
    '["avoid","latency","recovered","share"]'
  # With nobody reading, a baseline can only be a remembered one. It shows from the first sample on.
  kill_with_children "$reading"
  start_daemon
  eventually 30 shows '.devices[1].baseline_latency_ms > 5' true
}

@test "a stall is steered around while the database and the log are on the stalled pool" {
  readable_pool raid1/raid1 hdd hdd
  ln -s "$pool/log" "$scratch/log"
  mkdir "$pool/state" && ln -s "$pool/state" "$scratch/state"
  start_daemon
  readers 4
  sleep 3
  speed 2 stalled
  eventually 30 policy_is devid:1
  shows '.devices[1].health' stalled
  speed 2 hdd
  stop_daemon
  policy_is pid
  says "$(tierd history)" 'is stalled'
}

@test "an SSD that pauses is left for the moment, and keeps its class and role" {
  readable_pool raid1/raid1 ssd ssd
  start_daemon
  readers 2
  eventually 30 shows '| [.devices[].health]' '["healthy","healthy"]'
  shows '.devices[0].class' ssd
  before=$(shown '.devices[0] | [.class, .role]')
  speed 1 stalled
  eventually 30 logged 'is stalled'
  eventually 30 policy_is devid:2
  shows '.devices[0] | [.class, .role]' "$before"
  speed 1 ssd
  eventually 120 shows '.devices[0].health' healthy
  eventually 120 policy_is pid
  shows '.devices[0] | [.class, .role]' "$before"
}

@test "a disk that is sick from the start is found, and where no policy helps the alert says why" {
  readable_pool raid0/dup sick hdd
  start_daemon
  readers 2
  eventually 30 logged 'No read policy can help'
  policy_is pid
}

@test "a stall that holds up the daemon's first survey is found and steered around" {
  readable_pool raid1/raid1 ssd ssd
  drop_caches
  set_speeds stalled ssd
  readers 4
  start_daemon
  eventually 30 policy_is devid:2
  logged 'is stalled'
}

@test "in a pool wider than its mirrors such a stall is reported, although the chunk map may be out of reach" {
  readable_pool raid1/raid1 ssd ssd ssd
  readers 6
  sleep 1
  drop_caches
  set_speeds ssd stalled stalled
  start_daemon
  eventually 30 logged 'is stalled'
  sleep 3
  full_speed
  stop_daemon
}

@test "an idle pool gets no I/O, and neither spin-up nor a scrub is sickness" {
  readable_pool raid1/raid1 hdd hdd
  start_daemon
  workload read "$pool/file" 2 2
  sync
  before=$(requests)
  sleep 6
  tierd status >/dev/null
  same "$(requests)" "$before"
  set_speeds stalled stalled
  readers 2
  sleep 8
  set_speeds hdd hdd
  btrfs scrub start -B "$pool"
  sleep 2
  shows '| [.devices[].health]' '["healthy","healthy"]'
  same "$(times_logged warning)" 0
}

@test "a fixed policy is set at each mount; pins and other people's writes are respected" {
  readable_pool raid1/raid1 hdd hdd
  manage 'read_policy: round-robin:8192'
  start_daemon
  eventually 30 policy_is round-robin:8192
  eventually 30 umount "$pool"
  mount_pool
  eventually 30 policy_is round-robin:8192
  exits 0 tierd pin "$pool" devid:2 --for 3s
  policy_is devid:2
  eventually 30 policy_is round-robin:8192
  exits 3 tierd pin "$pool" devid:9
  exits 2 tierd pin "$pool" round-robin:0

  echo devid:1 >"$sysfs/read_policy"
  eventually 30 logged 'someone else set'
  sleep 1
  policy_is devid:1
  exits 0 tierd unpin
  policy_is round-robin:8192
  echo devid:2 >"$sysfs/read_policy"
  eventually 30 logged 'someone else set the read policy to devid:2'
  kill -HUP "$daemon"
  eventually 30 policy_is round-robin:8192

  exits 0 tierd pin "$pool" devid:2
  stop_daemon
  policy_is pid
  start_daemon
  eventually 30 policy_is round-robin:8192
  sleep 1
  kill_with_children "$daemon"
  exits 0 tierd restore
  policy_is pid
}
