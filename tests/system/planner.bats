#!/usr/bin/env bats
# `plan` by the installed command, which has a smaller program for it.
load ../lib/tierd

# With the whole program gone, the front succeeds by the planner or not at all.
use_planner_alone() {
  use_installed
  rm "$scratch/usr/libexec/tierd/tierd"
}

# agree CODE ARGUMENT...: the whole program prints the same, and both exit with that code
agree() {
  exits "$1" "$TIERD_BUILD/tierd" "${tierd[@]:1}" plan "${@:2}"
  local expected=$output
  exits "$1" tierd plan "${@:2}"
  same "$output" "$expected"
}

@test "the planner says what the whole program says, from the same config and database" {
  common_pool
  manage 'devices: {4: prefer-data}'
  tierd pause
  use_planner_alone
  agree 0
  says "$output" 'moves are paused'
  agree 0 "UUID=$uuid" --json
  same "$(jq -r '.filesystems[0].devices[3].role' <<<"$output")" prefer-data
  agree 2 /proc
  echo 'intervall: 1s' >>"$config"
  agree 2 "$pool"
}

@test "the whole program plans what the planner cannot, or when that is gone" {
  common_pool
  use_installed
  exits 0 tierd plan "$pool" --add ssd:500G
  says "$output" 'Nothing has been added'
  exits 2 "$scratch/usr/libexec/tierd/planner" apply
  says "$output" 'this is a part of tierd'
  rm "$scratch/usr/libexec/tierd/planner"
  agree 0 "$pool"
}

@test "the planner loads neither libsystemd nor the unpackers" {
  exits 0 ldd "$TIERD_BUILD/planner"
  says "$output" libsqlite3
  same "$(grep -E 'systemd|iostreams' <<<"$output")" ''
}

@test "each of many devices, read on several cores, is traced to its own disk" {
  mapfile -t many < <(yes hdd:1T | head -n 32)
  make_pool raid1/raid1 "${many[@]}"
  add_disks ssd:128G hdd:1T ssd:128G
  btrfs device remove 7 "$pool"
  use_planner_alone
  expected=$(btrfs filesystem show "$pool" | awk '$1 == "devid" {print $2, $NF, $2 == 33 || $2 == 35 ? "ssd" : "hdd"}')
  exits 0 tierd plan "$pool" --json
  same "$(jq -r '.filesystems[0].devices[] | "\(.devid) \(.path) \(.class)"' <<<"$output")" "$expected"
  same "$(jq -c '[.filesystems[0].steps[].to] | unique' <<<"$output")" '[[33,35]]'
}
