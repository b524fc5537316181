#!/usr/bin/env bats
# However a move ends, the devices get their exact sizes back.
load ../lib/tierd

crash_mid_move() {
  hold_mid_move apply "$pool"
  kill_with_children "$job"
  is_fenced
}

@test "devids 5 to 8 with deliberate slack, killed, and no database: restore, apply and run each recover" {
  make_pool raid1/raid1 hdd:20G hdd:20G hdd:20G hdd:20G
  add_disks hdd:4T hdd:4T
  for id in 1 2 3 4; do btrfs device remove $id "$pool"; done
  disks=("${disks[@]:4}")
  fill_pool
  add_disks ssd:128G ssd:128G
  for id in 5 6 7 8; do btrfs filesystem resize $id:-4G "$pool"; done
  remember_pool

  crash_mid_move
  rm -r "$scratch/state"
  says "$(tierd status "$pool")" 'Run `tierd restore`'
  exits 0 tierd restore "$pool"
  nothing_left_over

  crash_mid_move
  rm -r "$scratch/state"
  start_daemon
  eventually 30 nothing_left_over
  stop_daemon

  crash_mid_move
  rm -r "$scratch/state"
  exits 0 tierd apply "$pool"
  metadata_on 7 8
  unharmed
}

@test "the guard lifts the fences when only its parent is killed" {
  common_pool
  hold_mid_move apply "$pool"
  kill -KILL "$job"
  eventually 30 nothing_left_over
}

@test "SIGINT undoes a move of apply, and SIGTERM one of the daemon" {
  common_pool
  hold_mid_move apply "$pool"
  kill -INT "$job"
  wait "$job" || code=$?
  same "$code" 3
  nothing_left_over
  manage
  hold_mid_move run
  kill -TERM "$job"
  wait "$job"
  unharmed
}

@test "the undo is found from any subvolume, and a snapshot's copy of it is ignored" {
  common_pool
  btrfs subvolume create "$pool/other"
  crash_mid_move
  fenced=$(btrfs filesystem show --raw "$pool" | awk '$1 == "devid" && $2 == 1 {print $4}')
  btrfs subvolume snapshot "$pool" "$pool/rollback"
  btrfs subvolume set-default "$pool/rollback"
  rm -r "$scratch/state"
  umount "$pool"
  mount_pool subvol=other
  exits 0 tierd restore "$pool"
  sizes_are "$sizes_before"

  umount "$pool"
  mount_pool
  getfattr -n trusted.tierd.undo "$pool"
  btrfs filesystem resize "1:$fenced" "$pool"
  chosen=$(sizes)
  exits 0 tierd restore "$pool"
  sizes_are "$chosen"
}

@test "a size that someone chose after the crash stays" {
  common_pool
  crash_mid_move
  btrfs filesystem resize 1:1T "$pool"
  exits 0 tierd restore "$pool"
  says "$output" 'resized by someone else'
  sizes_are "1:$((1 << 40)) ${sizes_before#* }"
}

@test "a second tierd waits for the first, whatever its folders" {
  common_pool
  hold_mid_move apply "$pool"
  first=$job fenced=$(sizes)
  in_background "${tierd[0]}" --state-dir "$scratch/state2" --runtime-dir "$scratch/run2" apply "$pool" &>>"$scratch/log"
  eventually 30 logged 'waiting for it'
  sizes_are "$fenced"
  kill -TERM "$first"
  wait "$job"
  metadata_on 3 4
  unharmed
}

@test "a move is given up when free space reaches the floor" {
  common_pool
  manage 'mover: {min_free: 60G}'
  hold_mid_move apply
  fallocate -l "$(($(free_gib) - 55))G" "$pool/hungry"
  eventually 30 logged 'gave up a step and undid it: free space'
  rm "$pool/hungry"
  kill -TERM "$job"
  wait "$job" || true
  unharmed
}

@test "a plan sees through the fences that a crash left" {
  common_pool
  crash_mid_move
  same "$(tierd plan "$pool" --json | jq '.filesystems[0].steps[0].fences[0].from_bytes')" $((4 << 40))
}

@test "a new disk with a fenced one's devid and size inherits no undo" {
  common_pool
  add_disks hdd:4T
  remember_pool
  crash_mid_move
  fenced=$(sizes | grep -o '5:[0-9]*')
  [[ $sizes_before != *"$fenced "* ]]
  btrfs device remove 5 "$pool"
  add_disks hdd:4T
  btrfs filesystem resize "$fenced" "$pool"
  exits 0 tierd restore "$pool"
  sizes_are "${sizes_before%5:*}$fenced "
}
