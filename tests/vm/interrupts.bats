#!/usr/bin/env bats
# Each way of ending a move, while the kernel is really relocating the chunk.
load ../lib/guest

balances_cut_short() { dmesg | grep -cE 'balance: (canceled|paused|ended with status: -)' || true; }

# Starts a tierd command, and returns once its unfenced balance is under way.
mid_balance() {
  rm -f "$scratch/calls.go"
  faulty wait balance "$1"
  in_background "${faulty[@]}" "${@:2}" &>>"$scratch/log"
  eventually 60 awk "END {exit NR != $1}" "$scratch/calls"
  cut_short=$(balances_cut_short) relocations=$(dmesg | grep -c 'relocating block group' || true)
  drop_caches
  # The relocation needs as few as four reads, and must outlast the start of `tierd pause` from cold caches.
  set_speeds '1200000 0 1' '1200000 0 1'
  touch "$scratch/calls.go"
  eventually 60 eval "((\$(dmesg | grep -c 'relocating block group') > $relocations))"
}

was_cut_short() {
  full_speed
  holds "$(balances_cut_short) > $cut_short"
  nothing_left_over
  says "$(holders Metadata)" '1 2'
}

@test "SIGINT, pause, the owner's cancel or pause of the balance, SIGTERM and a suspend" {
  emulated_pool raid1/raid1 hdd hdd
  fill_pool 16
  add_emulated ssd:40G ssd:40G
  remember_pool
  manage

  mid_balance 2 apply
  kill -INT "$job"
  wait "$job" || (($? == 3))
  was_cut_short

  mid_balance 1 apply
  exits 0 tierd pause
  was_cut_short
  tierd resume

  mid_balance 1 apply
  btrfs balance cancel "$pool"
  wait "$job" || (($? == 3))
  was_cut_short
  logged 'blocked: stopped, since someone cancelled'
  same "$(times_logged swapfile)" 0

  mid_balance 1 run
  kill -TERM "$job"
  wait "$job"
  was_cut_short

  start_logind
  mid_balance 1 run
  touch "$scratch/sleep"
  wait "$logind"
  was_cut_short
  kill -TERM "$job"
  wait "$job"

  # The kernel pauses only between chunks, and then keeps the balance.
  mid_balance 1 apply
  in_background btrfs balance pause "$pool"
  eventually 30 eval 'btrfs balance status "$pool" | grep "pause requested"'
  full_speed
  eventually 60 eval '(($(times_logged "blocked: stopped, since someone") == 2))'
  unharmed
}

@test "a removal that was cancelled too late fails every move, and the advice works" {
  emulated_pool raid1/raid1 hdd hdd
  fill_pool 1
  add_emulated ssd:40G ssd:40G hdd:40G
  manage
  # The device is empty, so the removal only commits, and no move of a chunk takes the cancel request back.
  set_speeds '0 500000 1' '0 500000 1'
  in_background btrfs device remove "${disks[4]}" "$pool"
  eventually 30 grep -q remove "$sysfs/exclusive_operation"
  btrfs device remove cancel "$pool" || true
  full_speed
  wait "$job"
  unset 'disks[4]'
  exits 3 tierd apply "$pool"
  says "$output" 'unmount the filesystem and mount it again'
  umount "$pool"
  mount_pool
  exits 0 tierd apply "$pool"
  metadata_on 3 4
}
