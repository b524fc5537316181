#!/usr/bin/env bats
# Data that lies on the SSDs by chance.
load ../lib/tierd

@test "on SSDs larger than the HDDs, new data stays, is written once, and raises no alarm" {
  make_pool raid1/raid1 hdd:1T hdd:1T ssd:2T ssd:2T
  fill_pool
  manage
  exits 0 tierd apply "$pool"
  start_daemon
  allocate_file new 30
  data=$(chunks DATA)
  same "$(share_on '3 4' "$pool/new")" 100.00
  exits 0 tierd apply "$pool"
  same "$(chunks DATA)" "$data"
  same "$(tierd status --json "$pool" | jq -c '[.ok, .problems]')" '[true,[]]'
  exits 0 tierd plan "$pool"
  says "$output" 'Idle 3.9 TiB of the 4.0 TiB on 2 SSDs'
}

@test "a system on one SSD stays there when an HDD is added, and a plan that would move it says so first" {
  make_pool single/dup ssd:128G
  fill_pool
  allocate_file system 100
  exits 0 tierd plan "$pool" --add hdd:4T
  says "${output%%$'\n'*}" 'Warning: new files would be slower'
  says "$output" 'Would move nothing'
  add_disks hdd:4T
  data=$(chunks DATA)
  exits 0 tierd apply "$pool"
  same "$(chunks DATA)" "$data"
  for setting in 'data: {budget: 0}' 'devices: {1: prefer-metadata}'; do
    manage "$setting"
    exits 0 tierd plan "$pool"
    says "${output%%$'\n'*}" 'Warning: this makes files slower: 100 GiB'
  done
  manage 'devices: {1: prefer-metadata}' 'data:'
  shows .placement.state converged
  : >"$config"
  exits 0 tierd init --write "$pool"
  shows '| [.managed, .placement.state, .devices[0].role_source]' '[true,"converged","detected"]'
}

@test "when the metadata's room runs short, data leaves until there is a margin, and small data stays" {
  make_pool raid1/raid1 ssd:24G ssd:24G
  add_sources 10
  for ((index = 0; index < 512; index++)); do fallocate -l 32M "$pool/$((index % 32))-$index"; done
  rm "$pool"/[1-9]*
  add_disks hdd:1T hdd:1T
  remember_pool
  unallocated() { btrfs filesystem show --raw "$pool" | awk '$2 == 1 && $1 == "devid" {print ($4 - $6) / 2^30}'; }
  manage 'metadata_room: 8G' 'data: {small: true}'
  exits 0 tierd apply "$pool"
  says "${output%%$'\n'*}" 'warning: this makes files slower'
  holds "$(unallocated) >= 10 && $(unallocated) < 12"
  same "$(share_on '1 2' "$pool/kept/src")" 100.00
  data=$(chunks DATA)
  manage 'metadata_room: 9G' 'data: {small: true}'
  exits 0 tierd apply "$pool"
  same "$(chunks DATA)" "$data"
  shows .claims.metadata_room_bytes $((9 << 30))
  unharmed
}

@test "data that has nowhere to go is named, and nothing moves" {
  make_pool raid1/raid1 hdd:8G hdd:8G ssd:16G ssd:16G
  allocate_file full 21
  manage 'metadata_room: 4G'
  data=$(chunks DATA)
  tierd apply "$pool" || true
  same "$(chunks DATA)" "$data"
  same "$(shown '.advice[] | select(.code == "data-crowding").urgent')" true
}

@test "plan --add goes by the bytes in use, and by the disks named" {
  make_pool raid1/raid1 hdd:4T hdd:4T
  fill_pool
  add_sources 20
  used=$(<"$sysfs/allocation/metadata/bytes_used")
  plan=$(tierd plan "$pool" --add ssd:500G,ssd:500G --json | jq '.filesystems[0]')
  same "$(jq .sizing.metadata_bytes <<<"$plan")" "$used"
  holds "$(jq .summary.bytes_to_copy <<<"$plan") < 1.1 * $used"
  holds "$(jq '.sizing | .idle_bytes - .idle_with_small_bytes' <<<"$plan") > 40 * 2^20"
  exits 0 tierd plan "$pool" --add hdd:8T
  says "$output" 'an HDD of 8.0 TiB'
  says "$output" 'Faster nothing'
  [[ $output != *'SSDs become members'* ]]
}
