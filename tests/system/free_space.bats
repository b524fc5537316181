#!/usr/bin/env bats
# What tools that act on `df` see of a migration.
load ../lib/tierd

snapper() { command snapper --no-dbus --config pool "$@"; }
snapshots() { btrfs subvolume list -s "$pool" | wc -l; }
prune_for_ever() { while snapper cleanup number; do :; done; }

watch_size() { while :; do df --output=size -BG "$pool" | tr -dc '0-9\n' | tail -n 1; done; }

# set_free_limit SHARE: snapper keeps ten snapshots above it, and one below
set_free_limit() {
  printf '%s\n' "SUBVOLUME=\"$pool\"" 'FSTYPE="btrfs"' "FREE_LIMIT=\"$1\"" 'NUMBER_LIMIT="1-10"' \
    'NUMBER_MIN_AGE="0"' >/etc/snapper/configs/pool
}

# snapper_pool MIB_OF_METADATA
snapper_pool() {
  make_pool raid1/raid1 hdd:500G hdd:500G
  workload metadata "$pool/much" "$1"
  fallocate -l 200G "$pool/data"
  add_disks ssd:16G ssd:16G
  cover /etc/snapper/configs
  set_free_limit 0.2
  btrfs subvolume create "$pool/.snapshots"
  for _ in 1 2 3; do snapper create --cleanup-algorithm number; done
  sleep 1
}

@test "with a floor of four fifths, df keeps them through a long migration, even while the reserve is built" {
  make_pool raid1/raid1 hdd:500G hdd:500G
  workload metadata "$pool/much" 560
  btrfs filesystem sync "$pool"
  add_disks ssd:32G ssd:32G
  free_before=$(free_gib)
  manage "mover: {min_free: $((free_before * 4 / 5 + 1))G}"
  lowest=$(tierd plan "$pool" --json | jq '.filesystems[0].summary.lowest_free_bytes / 1073741824')
  in_background watch_free_space >"$scratch/free"
  exits 0 tierd apply "$pool"
  metadata_on 3 4
  [[ $output != *"will take the metadata's room"* ]]
  holds "$(lowest_in "$scratch/free") >= $lowest && $lowest >= 0.8 * $free_before"
}

@test "snapper, pruning by free space all the while, loses no snapshot to a long migration or to a small fix" {
  snapper_pool 560
  in_background prune_for_ever
  exits 0 tierd apply "$pool"
  metadata_on 3 4
  btrfs -q balance start -f -s "$pool"
  exits 0 tierd apply "$pool"
  metadata_on 3 4
  same "$(snapshots)" 3
  allocate_file more 250
  eventually 60 eval '(($(snapshots) == 1))'
}

@test "too near snapper's limit, nothing moves and the limit is named" {
  snapper_pool 4
  set_free_limit 0.58
  exits 3 tierd apply "$pool"
  says "$output" 'where snapper begins to delete snapshots'
  metadata_on 1 2
  sed -i "s|$pool|&/gone|" /etc/snapper/configs/pool
  exits 0 tierd apply "$pool"
}

@test "a fence is not so deep that the snapshots would exceed snapper's SPACE_LIMIT" {
  make_pool raid1/raid1 hdd:500G hdd:500G
  cover /etc/snapper/configs
  btrfs subvolume create "$pool/.snapshots"
  btrfs quota enable "$pool" && btrfs quota rescan -W "$pool"
  set_free_limit 0
  snapper setup-quota
  snapper set-config SPACE_LIMIT=0.1
  for round in 1 2 3; do
    allocate_file "old$round" 5
    snapper create --cleanup-algorithm number
    rm "$pool/old$round"
  done
  add_disks ssd:16G ssd:16G
  sleep 1
  snapper cleanup number
  manage 'mover: {allow_quotas: true}'
  in_background prune_for_ever
  in_background watch_size >"$scratch/sizes"
  exits 0 tierd apply
  metadata_on 3 4
  same "$(snapshots)" 3
  holds "$(lowest_in "$scratch/sizes") * 0.1 > 15"
}

@test "a standing fence is lifted near snapper's limit, and also when a writer jumps past it" {
  make_pool raid0/raid1 hdd:200G hdd:200G
  add_disks ssd:64G ssd:64G
  sizes_before=$(sizes)
  cover /etc/snapper/configs
  set_free_limit 200GiB
  manage 'standing_fence: true'
  start_daemon
  for size in 190G 250G; do
    eventually 60 shows .standing_fence true
    kill -STOP "$daemon"
    fallocate -l $size "$pool/data" && btrfs filesystem sync "$pool"
    kill -CONT "$daemon"
    eventually 60 sizes_are "$sizes_before"
    rm "$pool/data" && btrfs filesystem sync "$pool"
  done
}
