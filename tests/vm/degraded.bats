#!/usr/bin/env bats
# Disks that fail while the pool is mounted, on a kernel that does not call them missing.
load ../lib/guest

failing_pool() {
  emulated_pool raid1/raid1 hdd hdd
  fill_pool "${1:-1}"
  add_emulated ssd:40G ssd:40G
  remember_pool
  manage 'mover: {start_delay: 1h}'
  echo "hooks: [command: [/usr/bin/tee, -a, $scratch/alerts]]" >>"$config"
}

alerted() { grep -q "\"reason\":\"$1\"" "$scratch/alerts"; }

# is_critical CODE
is_critical() {
  exits 2 tierd check "$pool" && says "$output" "[$1]"
}

nothing_moves() {
  exits 3 tierd apply "$pool"
  says "$output" "$1"
  [[ $output != *moved* ]]
}

# stops_the_move COMMAND...: which is run while the metadata is being moved onto the SSDs
stops_the_move() {
  set_speeds '2000 2000 2' '2000 2000 2' '0 100000 1' '0 100000 1'
  faulty wait balance 2
  in_background "${faulty[@]}" apply "$pool" &>>"$scratch/log"
  eventually 60 awk 'END {exit NR != 2}' "$scratch/calls"
  touch "$scratch/calls.go"
  eventually 30 grep -qx balance "$sysfs/exclusive_operation"
  "$@"
  wait "$job" || (($? == 3))
  logged 'gave up a step and undid it: the filesystem is degraded'
  sizes_are "$sizes_before"
}

@test "write errors stop a move, are critical, and get an all-clear once they are cleared" {
  failing_pool 24
  stops_the_move speed 3 '0 -2 1'
  full_speed
  says "$(holders Metadata)" '1 2'
  is_critical errors
  nothing_moves 'new errors on devid 3'
  start_daemon
  eventually 30 alerted degraded
  is_critical errors
  advice=$(tierd status "$pool")
  follow "$advice" 'btrfs scrub' || true
  follow "$advice" 'device stats'
  eventually 30 eval 'tierd status; alerted all-clear'
  exits 0 tierd apply "$pool"
  stop_daemon
  metadata_on 3 4
  unharmed
}

stall_for_a_while() {
  speed 3 stalled
  eventually 60 is_critical stalled
  status_text=$(tierd status "$pool")
  plan=$(tierd plan "$pool")
  sleep 3
  full_speed
  says "$plan" 'devid 3 stalled'
  says "$status_text" 'btrfs replace start -r 3 '
}

@test "a stall stops a move, and is critical without the daemon" {
  failing_pool 24
  stops_the_move stall_for_a_while
  exits 0 tierd apply "$pool"
  unharmed
}

@test "an SSD that drops off the bus is critical with or without the daemon, and gets no metadata" {
  failing_pool
  start_daemon
  shows .degraded false
  device=$(basename "$(readlink /sys/block/vdc/device)")
  echo "$device" >/sys/bus/virtio/drivers/virtio_blk/unbind
  eventually 30 alerted degraded
  is_critical missing
  nothing_moves 'devid 3 missing'
  stop_daemon
  is_critical missing
  nothing_moves 'devid 3 missing'
  same "$(btrfs filesystem show --raw "$pool" | awk '$1 == "devid" && $2 == 4 {print $6}')" 0

  umount "$pool"
  echo "$device" >/sys/bus/virtio/drivers/virtio_blk/bind
  disks[2]=/dev/$(ls "/sys/bus/virtio/devices/$device/block")
  mount_pool
  btrfs device stats -z "$pool"
  start_daemon
  eventually 30 alerted all-clear
}
