#!/usr/bin/env bats
# What a power cut would leave just after tierd has made a chunk and committed. On one processor, a real-time tierd
# overtakes the kernel worker that records the chunk, unless it waits for it.
load ../lib/files

# sound_at CALL NUMBER COMMAND...: holds tierd before that call, and checks the last commit
sound_at() {
  mount -o remount,commit=300 "$pool"
  faulty hang "$1" "$2"
  in_background chrt --fifo 1 "${faulty[@]}" "${@:3}" &>>"$scratch/log"
  eventually 60 awk "END {exit NR < $2}" "$scratch/calls"
  btrfs check --force "${disks[0]}" &>"$scratch/check" || fail "$(<"$scratch/check")"
}

@test "the chunk that a data move needs is recorded with its usage" {
  make_pool raid1/raid1 ssd:64G ssd:64G
  allocate_file chance 1
  add_disks hdd:16G hdd:16G
  manage 'data: {budget: 0}'
  sound_at resize 4 apply
}

@test "the chunk that a promotion needs is recorded with its usage" {
  fast_pool
  manage
  tierd apply
  sound_at clone 1 promote "$fast"
}
