#!/usr/bin/env bats
# Call N of a move goes wrong, for every N.
load ../lib/tierd

# every_call FAULT CALLS
every_call() {
  local at=0
  while ((++at)); do
    faulty "$1" "$2" $at
    "${faulty[@]}" apply "$pool" &>"$scratch/log" || true
    (($(wc -l <"$scratch/calls") >= at)) || break
    # A failure is undone by the process that met it, unless the undo itself failed.
    if [[ $1 == kill ]] || grep -q 'cannot' "$scratch/log"; then exits 0 tierd restore "$pool"; fi
    nothing_left_over || fail "after call $at: $(<"$scratch/log")"
    exits 0 tierd apply "$pool"
    "${placed[@]}" 3 4
    unharmed
    "${stray[@]}"
  done
  holds "$at > $3"
}

one_stray() {
  common_pool 1
  tierd apply "$pool"
  placed=(metadata_on) stray=(btrfs -q balance start -f -s "$pool")
  "${stray[@]}"
}

send_small_data_back() { short_chunks && btrfs -q balance start -ddevid=3 "$pool"; }

small_stray() {
  small_pool 2
  tierd apply "$pool"
  placed=(small_files_on) stray=(send_small_data_back)
  "${stray[@]}"
}

@test "a move of small data is killed, or fails, at every call that changes anything" {
  small_stray
  every_call kill 'resize balance xattr' 6
  send_small_data_back
  every_call fail 'resize balance xattr' 6
}

@test "plugs that fail or are killed while they are made leave nothing behind" {
  small_stray
  used=$(<"$sysfs/allocation/data/bytes_used")
  for fault in fail:1 fail:1500 kill:2 kill:1500; do
    faulty "${fault%:*}" fallocate "${fault#*:}"
    run "${faulty[@]}" apply "$pool"
    same "$(wc -l <"$scratch/calls")" "${fault#*:}"
    exits 0 tierd restore "$pool"
    unharmed
    same "$(<"$sysfs/allocation/data/bytes_used")" "$used"
  done
}

@test "killed at every call that changes anything" {
  one_stray
  every_call kill 'resize balance xattr database' 20
}

@test "every ioctl and attribute write fails once" {
  one_stray
  every_call fail 'resize balance xattr ioctl' 40
}

@test "every database write fails once" {
  one_stray
  every_call fail database 15
}

@test "a corrupt, newer or full database gets a clear message, and never leaves a device shrunk" {
  common_pool
  hold_mid_move apply "$pool"
  kill_with_children "$job"
  sqlite3 "$scratch/state/tierd.db" 'PRAGMA user_version = 99'
  exits 0 tierd restore "$pool"
  nothing_left_over
  exits 1 tierd apply "$pool"
  says "$output" 'from a newer tierd'
  head -c 9000 /dev/urandom >"$scratch/state/tierd.db"
  exits 1 tierd apply "$pool"
  says "$output" 'move the file away'
  mount -t tmpfs -o size=4k full "$scratch/state"
  exits 1 tierd apply "$pool"
  says "$output" 'free some space'
  metadata_on 1 2
  unharmed
}

@test "a reserve that fails or is killed while it is built leaves nothing behind" {
  make_pool raid1/raid1 hdd:200G hdd:200G
  fill_pool
  fallocate -l 40G "$pool/deleted" && fallocate -l 2G "$pool/last" && rm "$pool/deleted"
  btrfs filesystem sync "$pool" && btrfs balance start -dusage=0 "$pool"
  add_disks ssd:20G ssd:20G
  remember_pool
  used=$(df --output=used -BG "$pool")
  for fault in fail:1 fail:20 kill:2 kill:20; do
    faulty "${fault%:*}" fallocate "${fault#*:}"
    run "${faulty[@]}" apply "$pool"
    same "$(wc -l <"$scratch/calls")" "${fault#*:}"
    exits 0 tierd restore "$pool"
    unharmed
    same "$(df --output=used -BG "$pool")" "$used"
  done
  exits 0 tierd apply "$pool"
  metadata_on 3 4
}
