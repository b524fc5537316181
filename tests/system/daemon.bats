#!/usr/bin/env bats
# `tierd run`, and the commands beside it.
load ../lib/tierd

@test "strays from someone's balance come back, and the idle pool can be unmounted" {
  common_pool
  manage
  start_daemon
  eventually 60 metadata_on 3 4
  eventually 30 shows .placement.state converged
  moves=$(times_logged moved)
  scatter_metadata
  eventually 60 metadata_on 3 4
  eventually 30 shows .placement.state converged
  holds "$(times_logged moved) > $moves"
  unharmed
  eventually 30 shows .managed true
  stop_daemon
}

@test "steady growth costs about one move per new chunk" {
  make_pool raid1/raid1 hdd:4T hdd:4T ssd:128G ssd:128G
  echo 256M >"$sysfs/allocation/metadata/chunk_size"
  scatter_metadata
  tierd apply "$pool"
  before=$(chunks METADATA | wc -l)
  manage
  start_daemon
  for round in {1..12}; do
    workload metadata "$pool/$round" 64
    btrfs filesystem sync "$pool"
    eventually 60 metadata_on 3 4
  done
  stop_daemon
  added=$(($(chunks METADATA | wc -l) - before))
  holds "$added >= 2 && $(times_logged moved) <= $added + 2"
}

@test "an unlisted pool is left alone until a reload lists it, and a bad reload changes nothing" {
  common_pool
  start_daemon
  shows .managed false
  shows .placement.state pending
  metadata_on 1 2
  manage
  kill -HUP "$daemon"
  eventually 60 metadata_on 3 4
  echo 'intervall: 1s' >"$config"
  kill -HUP "$daemon"
  eventually 30 logged 'keeping the old config'
  scatter_metadata
  eventually 60 metadata_on 3 4
}

@test "a dry run says what it would do, and the start delay holds the daemon back but not apply" {
  common_pool
  manage
  written=$(sectors_written)
  start_daemon --dry-run
  eventually 30 logged 'would first move'
  stop_daemon
  same "$(sectors_written)" "$written"
  manage 'mover: {start_delay: 1h}'
  start_daemon
  eventually 30 logged 'waiting 60 min'
  metadata_on 1 2
  exits 0 tierd apply
  metadata_on 3 4
  shows .placement.state converged
}

@test "two mounts of one filesystem are one pool, and an empty mount point is not the filesystem around it" {
  common_pool
  btrfs subvolume create "$pool/home"
  mkdir -p "$scratch/home" "$pool/srv/pool"
  mount -o subvol=home "${disks[0]}" "$scratch/home"
  printf 'defaults: {mover: {start_delay: 0s}}\nfilesystems: [match: %s]\n' "$pool/srv/pool" >"$config"
  exits 3 tierd apply
  says "$output" 'nothing is mounted'
  start_daemon
  eventually 30 logged 'waiting for'
  same "$(tierd status --json | jq -c "[.filesystems[] | select(.uuid == \"$uuid\") | .managed]")" '[false]'
  metadata_on 1 2
}

@test "a new disk with a removed one's devid inherits no role" {
  common_pool
  manage 'devices: {4: prefer-metadata}' 'mover: {start_delay: 1s}'
  start_daemon
  eventually 60 metadata_on 3 4
  eventually 30 shows .placement.state converged
  btrfs device remove --enqueue 4 "$pool"
  unset 'disks[3]'
  eventually 30 logged 'devid 4, which is not a member'
  eventually 30 shows .placement.state converged
  add_disks hdd:1T
  eventually 30 logged 'devid 4 is a new disk'
  shows '.devices[3] | [.devid, .role]' '[4,"prefer-data"]'
  stop_daemon
}
