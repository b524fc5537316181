#!/usr/bin/env bats
# `apply` and `plan` on the pools that most people have.
load ../lib/tierd

@test "metadata moves to two added SSDs, and a second apply writes nothing" {
  common_pool 40
  data=$(chunks DATA)
  exits 0 tierd apply "$pool"
  metadata_on 3 4
  same "$(chunks DATA)" "$data"
  unharmed
  btrfs filesystem sync "$pool"
  written=$(sectors_written) state=$(cksum "$scratch"/state/*)
  exits 0 tierd apply "$pool"
  btrfs filesystem sync "$pool"
  same "$(sectors_written)" "$written"
  same "$(cksum "$scratch"/state/*)" "$state"
}

@test "plan predicts each move and the dip in free space, and writes nothing" {
  common_pool
  expected=$(chunks 'METADATA|SYSTEM' | cut -d' ' -f1 | sort -n)
  written=$(sectors_written)
  plan=$(tierd plan "$pool" --json | jq '.filesystems[0]')
  exits 0 tierd plan "$pool"
  says "$output" 'to as low as'
  same "$(jq '.steps[].chunk' <<<"$plan" | sort -n)" "$expected"
  same "$(jq -c '[.steps[].to] | unique' <<<"$plan")" '[[3,4]]'
  btrfs filesystem sync "$pool"
  same "$(sectors_written)" "$written"
  [[ ! -e $scratch/state ]]
  hold_mid_move apply "$pool"
  holds "($(free_gib) - $(jq '.summary.lowest_free_bytes' <<<"$plan") / 2^30)^2 < 9"
}

@test "holes far larger than the SSDs are no obstacle, and no data chunk moves" {
  make_pool raid1/raid1 hdd:4T hdd:4T
  fill_pool
  fallocate -l 120G "$pool/deleted"
  workload allocate "$pool/gaps" 9000 0.4
  fallocate -l 3G "$pool/last"
  rm -f "$pool"/gaps/*[13579]
  rm "$pool/deleted"
  btrfs filesystem sync "$pool"
  btrfs balance start -dusage=0 "$pool"
  add_disks ssd:32G ssd:32G
  remember_pool
  data=$(chunks DATA)
  exits 0 tierd apply "$pool"
  metadata_on 3 4
  data_on 1 2
  same "$(chunks DATA | grep -Fx "$data")" "$data"
  unharmed
}

@test "one fast copy is the goal where there is one SSD" {
  make_pool raid1/raid1 hdd:1T hdd:1T hdd:1T hdd:1T
  fill_pool
  add_disks ssd:64G
  remember_pool
  exits 0 tierd apply "$pool"
  same "$(chunks 'METADATA|SYSTEM' | grep -vc ' 5:')" 0
  shows .placement.state converged
  unharmed
}
