#!/usr/bin/env bats
# A fence is short, is lifted whatever happens to tierd's processes, and gives back the size that the owner meant.
load ../lib/tierd

child_of() { ps -o pid= --ppid "$1" | tr -d ' '; }
gib_of() { echo $(($(sizes | grep -o "\b$1:[0-9]*" | cut -d: -f2) >> 30)); }

@test "the move itself runs on whole devices" {
  common_pool 100
  faulty wait balance 2
  in_background "${faulty[@]}" apply "$pool"
  eventually 60 awk 'END {exit NR != 2}' "$scratch/calls"
  sizes_are "$sizes_before"
  same "$(holders Metadata)" '1 2 3 4'
  touch "$scratch/calls.go" && wait "$job"
  metadata_on 3 4
  unharmed
}

@test "many part-filled chunks migrate with short fences" {
  make_pool raid1/raid1 hdd:256G hdd:256G
  echo 256M >"$sysfs/allocation/metadata/chunk_size"
  scatter_metadata
  workload metadata "$pool/much" 900
  add_disks ssd:64G ssd:64G
  exits 0 tierd apply "$pool"
  metadata_on 3 4
  [[ $output != *warning* && $output != *reserved* ]] || fail "$output"
}

@test "SIGSTOP or SIGKILL of any one process leaves no fence up" {
  common_pool
  for blow in STOP:0 TSTP:0 STOP:1 STOP:2 KILL:1 KILL:2; do
    hold_mid_move apply "$pool"
    victim=$job
    for ((depth = ${blow#*:}; depth > 0; depth--)); do victim=$(child_of "$victim"); done
    kill "-${blow%:*}" "$victim"
    # Without job control the kernel discards TSTP.
    [[ $blow != TSTP:0 ]] || kill -STOP "$victim"
    eventually 30 sizes_are "$sizes_before"
    kill -CONT "$job" 2>/dev/null || true
    wait "$job"
    metadata_on 3 4
    nothing_left_over
    scatter_metadata
  done
}

@test "a terminal that takes no output holds no fence up" {
  common_pool
  mkfifo "$scratch/keys"
  faulty wait balance 1
  on_a_terminal() { exec script -qec "${faulty[*]@Q} apply $pool" /dev/null <>"$scratch/keys" >/dev/null; }
  in_background on_a_terminal
  eventually 60 test -s "$scratch/calls"
  is_fenced
  printf '\023' >"$scratch/keys"
  sleep 1
  touch "$scratch/calls.go"
  eventually 30 eval 'sizes_are "$sizes_before" && same "$(holders Metadata)" "3 4"'
}

@test "a fence that outlasts its step is critical, with or without the daemon" {
  common_pool
  hold_mid_move apply "$pool"
  exits 0 tierd check "$pool"
  shows '.fences | length' 2
  jq -c '.due = 0' "/run/tierd-locks/$uuid.fence" >"$scratch/marker" && cp "$scratch/marker" "/run/tierd-locks/$uuid.fence"
  exits 2 tierd check "$pool"
  says "$output" '[fence-trapped]'
  start_daemon
  eventually 30 logged 'longer than its step'
  exits 2 tierd check "$pool"
}

@test "no fence is raised while a command waits for its turn" {
  common_pool
  # A real one would find the filesystem free, and not wait.
  printf '#!/bin/sh\nexec 4<"$3"\nread -r _ <%s\n' "$scratch/never" >"$scratch/btrfs" && chmod +x "$scratch/btrfs"
  mkfifo "$scratch/never"
  in_background "$scratch/btrfs" balance --enqueue "$pool"
  waiter=$job
  faulty wait resize 0
  in_background "${faulty[@]}" apply "$pool"
  sleep 2
  same "$(<"$scratch/calls")" ''
  kill "$waiter"
  wait "$job"
  metadata_on 3 4
}

standing_fence_pool() {
  make_pool raid0/raid1 hdd:200G hdd:200G
  add_disks ssd:300G ssd:300G
  btrfs -q filesystem resize 3:64G "$pool"
  sizes_before=$(sizes)
  manage 'standing_fence: true'
  start_daemon
  eventually 60 shows .standing_fence true
}

@test "a relative resize under a standing fence is carried over, and an absolute one stands" {
  standing_fence_pool
  btrfs filesystem resize 3:+100G "$pool"
  eventually 30 logged 'that change is carried over'
  eventually 30 eval '(($(gib_of 3) < 3))'
  btrfs filesystem resize 4:50G "$pool"
  eventually 30 logged 'resized by someone else'
  stop_daemon
  same "$(gib_of 3) $(gib_of 4)" '164 50'
}

@test "a resize that comes the moment a standing fence is up is noticed" {
  make_pool raid0/raid1 hdd:200G hdd:200G
  add_disks ssd:300G ssd:300G
  manage 'standing_fence: true'
  tierd apply >/dev/null
  faulty wait resize 2
  in_background "${faulty[@]}" run &>>"$scratch/log"
  eventually 60 awk 'END {exit NR < 2}' "$scratch/calls"
  kill -STOP "$job"
  touch "$scratch/calls.go"
  eventually 30 eval '(($(gib_of 3) < 3 && $(gib_of 4) < 3))'
  btrfs filesystem resize --enqueue 4:50G "$pool"
  kill -CONT "$job"
  eventually 30 logged 'resized by someone else'
}

@test "a smaller disk that replaces a fenced one gets its whole size" {
  standing_fence_pool
  new_disk ssd:40G
  btrfs replace start -BfK 3 "$disk" "$pool"
  eventually 30 logged 'on a smaller disk'
  stop_daemon
  same "$(gib_of 3)" 40
  exits 0 tierd restore "$pool"
}

@test "a standing fence is lifted before a shutdown, and does not keep the pool mounted" {
  start_logind
  standing_fence_pool
  umount "$pool"
  mount_pool
  eventually 60 logged 'is back at its size'
  eventually 60 shows .standing_fence true
  touch "$scratch/sleep"
  wait "$logind"
  sizes_are "$sizes_before"
}

@test "a standing fence is lifted when space runs low although the daemon is stopped" {
  standing_fence_pool
  kill -STOP "$daemon"
  allocate_file data 390
  fallocate -l "$(($(free_gib) - 4))G" "$pool/more" || true
  eventually 30 sizes_are "$sizes_before"
}
