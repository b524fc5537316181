#!/usr/bin/env bats
# Pools as they are after years, or as mkfs leaves them with the SSDs already in.
load ../lib/tierd

reserves_built() { grep -c 'reserved .* as empty data chunks' <<<"$1" || true; }

# converges_in_place SSD_DEVID...: with one reserve, and no data chunk of the user's moved
converges_in_place() {
  local data
  remember_pool
  data=$(chunks DATA)
  exits 0 tierd apply "$pool"
  metadata_on "$@"
  same "$(reserves_built "$output")" 1
  same "$(chunks DATA | grep -Fx "$data")" "$data"
  holds "$(holders Data | awk '{print $NF}') < $1"
  unharmed
}

holed_pool() {
  make_pool raid1/raid1 hdd:1T hdd:1T
  fill_pool "$@"
  age_pool 3 40
  add_disks ssd:24G ssd:24G
  remember_pool
}

@test "striped data with holes that exceed the SSDs, in every profile" {
  for profiles in raid10/raid1 raid0/raid1 raid5/raid1 raid6/raid1c3; do
    make_pool "$profiles" hdd:2T hdd:2T hdd:2T hdd:2T
    fill_pool
    age_pool 21 60
    add_disks ssd:128G ssd:128G
    if [[ $profiles == *c3 ]]; then add_disks ssd:128G && converges_in_place 5 6 7; else converges_in_place 5 6; fi
    umount "$pool"
  done
}

@test "the reserve is only as large as the holes, although the roomiest HDDs have none" {
  for profiles in raid1/raid1 single/raid1 raid10/raid1; do
    make_pool "$profiles" hdd:2T hdd:2T
    fill_pool
    age_pool 5 60
    add_disks hdd:12T hdd:14T hdd:15T ssd:32G ssd:32G
    holds "$(tierd plan "$pool" --json | jq '.filesystems[0].steps[] | select(.action == "reserve").length_bytes') < 2^39"
    converges_in_place 6 7
    umount "$pool"
  done
}

@test "holes under 1 GiB that together exceed the SSDs do not keep the system chunk" {
  for hdds in 'hdd:1T hdd:1T' 'hdd:1T hdd:1T hdd:1T'; do
    read -ra specs <<<"$hdds"
    make_pool raid1/raid1 "${specs[@]}"
    fill_pool
    echo 512M >"$sysfs/allocation/data/chunk_size"
    for index in {1..640}; do fallocate -l 256M "$pool/aged$((index % 4))-$index"; done
    echo 10G >"$sysfs/allocation/data/chunk_size"
    delete_and_free "$pool"/aged[123]-*
    add_disks ssd:20G ssd:20G
    converges_in_place $((${#specs[@]} + 1)) $((${#specs[@]} + 2))
    umount "$pool"
  done
}

@test "a pool made with the SSDs in it converges, or says what forbids that" {
  for profiles in raid10/raid1c3 raid10/raid1 raid5/raid1 raid0/raid1; do
    make_pool "$profiles" hdd:4T hdd:4T ssd:500G ssd:500G
    fill_pool
    remember_pool
    exits 0 tierd apply "$pool"
    data_on 1 2
    same "$(chunks 'METADATA|SYSTEM' | grep -c .)" "$(chunks 'METADATA|SYSTEM' | grep ' 3:' | grep -c ' 4:')"
    unharmed
    umount "$pool"
  done
  make_pool raid5/raid1c3 hdd:4T hdd:4T ssd:500G ssd:500G
  fill_pool
  exits 3 tierd apply "$pool"
  says "$output" 'raid1c3 metadata must keep room on 3 devices'
  add_disks hdd:4T
  exits 0 tierd apply "$pool"
  holds "$(holders Data | grep -c '[34]') == 0"
}

@test "six nearly empty HDDs of 16 to 20 TB need no reserve, and are fenced only to make a chunk" {
  huge_pool
  exits 0 tierd apply "$pool" --json
  metadata_on 7 8
  same "$(jq -c '[.filesystems[0].events[].kind] | unique' <<<"$output")" '["move"]'
  same "$(jq '.filesystems[0].latency.before.metadata_ms > 0' <<<"$output")" true
}

@test "a reserve is built once although the daemon rests, and the pool can be unmounted meanwhile" {
  make_pool raid1/raid1 hdd:1T hdd:1T
  fill_pool
  age_pool 3 40
  add_disks ssd:24G ssd:24G
  remember_pool
  manage 'mover: {duty_cycle: 1%}'
  # The first move is held up, so that the rest after it is long.
  faulty wait balance 1
  in_background "${faulty[@]}" run &>>"$scratch/log"
  daemon=$job
  eventually 60 test -s "$scratch/calls"
  sleep 1 && touch "$scratch/calls.go"
  eventually 60 test -e "$pool/.tierd-reserve"
  eventually 30 shows .placement.waiting_for duty-cycle
  umount "$pool"
  manage && kill -HUP "$daemon"
  mount_pool
  eventually 60 metadata_on 3 4
  eventually 30 shows .placement.state converged
  same "$(reserves_built "$(<"$scratch/log")")" 1
  stop_daemon
  [[ ! -e $pool/.tierd-reserve ]]
  unharmed
}

@test "restore removes a parked reserve, but not a user's file of that name" {
  common_pool
  echo mine >"$pool/.tierd-reserve"
  exits 0 tierd restore "$pool"
  same "$(<"$pool/.tierd-reserve")" mine
  setfattr -n trusted.tierd.reserve "$pool/.tierd-reserve"
  exits 0 tierd restore "$pool"
  [[ ! -e $pool/.tierd-reserve ]]
}

@test "quota limits are kept, no reserve counts against one, and the advice works" {
  holed_pool
  btrfs quota enable "$pool" && btrfs quota rescan -W "$pool"
  btrfs qgroup create 1/1 "$pool" && btrfs qgroup assign 0/5 1/1 "$pool" && btrfs quota rescan -W "$pool"
  btrfs qgroup limit 90G 1/1 "$pool"
  limits() { cat "$sysfs"/qgroups/*/max_*; }
  before=$(limits)
  exits 3 tierd apply "$pool"
  [[ $output != *'quota disable'* ]]
  manage 'mover: {allow_quotas: true}'
  in_background workload churn "$pool/writer" 600 5
  exits 3 tierd apply
  same "$(reserves_built "$output")" 0
  advice=$output
  follow "$advice" 'limit none'
  exits 0 tierd apply
  follow "$advice" "limit $((90 << 30))"
  metadata_on 3 4
  same "$(limits)" "$before"
  kill "$job" && wait "$job"
}

@test "no reserve is built beside automatic reclaim, and the advice works" {
  holed_pool
  echo 50 >"$sysfs/allocation/data/bg_reclaim_threshold"
  exits 3 tierd apply "$pool"
  says "$output" 'automatic reclaim'
  same "$(reserves_built "$output")" 0
  advice=$(tierd plan "$pool")
  follow "$advice" 'echo 0'
  exits 0 tierd apply "$pool"
  metadata_on 3 4
  follow "$advice" 'echo 50'
  same "$(<"$sysfs/allocation/data/bg_reclaim_threshold")" 50
}

@test "striped metadata on a pool without SSDs is left alone" {
  for profiles in raid10/raid10 raid5/raid5 raid0/raid0 raid6/raid6; do
    make_pool "$profiles" hdd:1T hdd:1T hdd:1T hdd:1T hdd:1T
    fill_pool
    before=$(chunks 'DATA|METADATA|SYSTEM')
    exits 0 tierd check "$pool"
    exits 0 tierd apply "$pool"
    same "$(chunks 'DATA|METADATA|SYSTEM')" "$before"
    umount "$pool"
  done
}

@test "a full data chunk leaves the SSDs with no balance running under the fence" {
  make_pool raid1/raid1 hdd:60G hdd:60G ssd:200G ssd:200G
  manage 'data: {budget: 0}'
  head -c 200M /dev/zero >"$pool/file"
  sync -f "$pool"
  tierd apply "$pool" --json >"$scratch/result"
  data_on 1 2
  same "$(jq '[.filesystems[0].events[] | select(.numbers.bytes > 2e8).numbers.fences > 0] | all and length == 1' "$scratch/result")" true
  btrfs -q balance start -d "$pool"
  data_on 3 4
  sizes_before=$(sizes)
  faulty wait balance 1
  in_background "${faulty[@]}" apply "$pool"
  eventually 60 test -s "$scratch/calls"
  sizes_are "$sizes_before"
  touch "$scratch/calls.go" && wait "$job"
  data_on 1 2
}
