#!/usr/bin/env bats
# Every role and profile on a kernel without hints.
load ../lib/tierd

@test "data leaves SSDs that have their role from the config, with a warning first" {
  make_pool raid1/raid1 hdd:60G hdd:60G ssd:200G ssd:200G
  fill_pool
  sparse_data 3
  scatter_metadata
  sparse_data 4
  remember_pool
  manage 'devices: {3: prefer-metadata, 4: prefer-metadata}'
  says "$(tierd plan "$pool")" "new data will take the metadata's room"
  exits 0 tierd apply "$pool"
  data_on 1 2
  metadata_on 3 4
  unharmed
}

@test "striped data leaves the SSDs, wherever the metadata lies among it" {
  for profiles in raid0/raid1 raid10/raid1 raid5/raid1 raid6/raid1c3; do
    make_pool "$profiles" hdd:100G hdd:100G hdd:100G hdd:100G ssd:40G ssd:40G ssd:40G
    fill_pool
    sparse_data 12
    manage 'devices: {1: prefer-data}' && tierd apply >/dev/null
    sparse_data 30
    scatter_metadata
    remember_pool
    exits 0 tierd apply "$pool"
    data_on 1 2 3 4
    metadata_on 5 6 7 || metadata_on 5 6 || metadata_on 6 7 || metadata_on 5 7
    unharmed
    umount "$pool"
    rm -r "$scratch/state"
  done
}

@test "a stripe is never narrowed below its minimum" {
  make_pool raid6/raid1 hdd:100G hdd:100G ssd:60G ssd:60G
  fill_pool
  exits 0 tierd apply "$pool"
  same "$(chunks DATA | awk '{print NF - 1}' | sort -u)" 3
}

@test "the roomiest device is drained until there is nothing left to remove" {
  for role in none prefer-none; do
    make_pool raid1/raid1 hdd:500G hdd:30G hdd:30G
    fill_pool
    fallocate -l 40G "$pool/holes"
    sparse_data 4
    rm "$pool/holes"
    btrfs filesystem sync "$pool"
    btrfs balance start -dusage=0 "$pool"
    remember_pool
    manage "devices: {1: $role}"
    exits 0 tierd apply
    same "$(holders 'Data|Metadata|System')" '2 3'
    unharmed
    umount "$pool"
  done
}

@test "raid1c3 metadata with one SSD converges at one fast copy of three, and says what is left" {
  make_pool raid1/raid1c3 hdd:1T hdd:1T hdd:1T hdd:1T
  add_disks ssd:64G
  exits 0 tierd apply "$pool"
  same "$(chunks 'METADATA|SYSTEM' | grep -vc ' 5:')" 0
  exits 0 tierd status "$pool"
  says "$output" '1 of 3'
  says "$output" '67% of metadata reads'
}

@test "dup metadata moves only by the owner's word, and is never converted" {
  make_pool single/dup hdd:1T
  add_disks ssd:64G
  exits 3 tierd apply "$pool"
  says "$output" 'both copies would share one SSD'
  metadata_on 1
  manage 'devices: {2: prefer-metadata}'
  exits 0 tierd apply
  metadata_on 2
  says "$(btrfs filesystem df "$pool")" 'Metadata, DUP'
  says "$(tierd status "$pool")" 'losing that SSD is losing the whole pool'
}

@test "SSDs that are too small get what fits, and the shortfall is named and not retried" {
  make_pool raid1/raid1 hdd:1T hdd:1T
  fill_pool
  add_disks ssd:900M ssd:900M
  remember_pool
  exits 3 tierd apply "$pool"
  [[ $output =~ impossible:.*[0-9]\ GiB\ short ]]
  btrfs filesystem sync "$pool"
  written=$(sectors_written)
  manage
  start_daemon
  sleep 1
  shows .placement.state impossible
  same "$(sectors_written)" "$written"
  unharmed
}

@test "fully allocated HDDs are no obstacle" {
  make_pool raid1/raid1 hdd:20G hdd:20G
  fill_pool
  fallocate -l "$(($(df --output=avail -BM "$pool" | tr -dc 0-9) - 200))M" "$pool/full"
  add_disks ssd:32G ssd:32G
  remember_pool
  exits 0 tierd apply "$pool"
  metadata_on 3 4
  unharmed
}

@test "unequal SSDs, or three of them, converge, and the small one is named as the limit" {
  make_pool raid1/raid1 hdd:4T hdd:4T
  add_disks ssd:120G ssd:1T
  exits 0 tierd apply "$pool"
  metadata_on 3 4
  says "$output" 'devid 3 is the limit'
  add_disks ssd:500G
  scatter_metadata
  exits 0 tierd apply "$pool"
  metadata_on 4 5
}

@test "a read-only mount does not hide a writable one" {
  common_pool
  btrfs subvolume create "$pool/home"
  mkdir "$scratch/writable-elsewhere"
  mount -o subvol=home "${disks[0]}" "$scratch/writable-elsewhere"
  mount -o remount,bind,ro "$pool"
  exits 0 tierd apply "$pool"
  metadata_on 3 4
}

@test "a standing fence keeps striped data off the SSDs, yields to a move, and goes with the daemon" {
  make_pool raid0/raid1 hdd:200G hdd:200G
  fill_pool
  add_disks ssd:64G ssd:64G
  remember_pool
  manage 'standing_fence: true'
  start_daemon
  eventually 60 shows .standing_fence true
  says "$(tierd status "$pool")" 'a standing fence'
  fallocate -l 10G "$pool/new"
  data_on 1 2
  scatter_metadata
  eventually 60 metadata_on 3 4
  eventually 60 shows .standing_fence true
  exits 0 tierd pause
  sleep 1
  sizes_are "$sizes_before"
  exits 0 tierd resume
  eventually 60 is_fenced
  stop_daemon
  unharmed
}

@test "advice before buying" {
  make_pool raid1/raid1 hdd:4T hdd:4T
  fill_pool
  exits 0 tierd plan "$pool" --add ssd:500G,ssd:500G
  says "$output" '2 SSDs of at least'
  says "$output" 'These are enough'
  says "$output" 'to devids 3,4'
  says "$(tierd plan "$pool" --add ssd:500G)" '50% of metadata reads stay on HDDs'
  exits 2 tierd plan "$pool" --add 500G
  btrfs balance start -f -mconvert=dup "$pool"
  says "$(tierd plan "$pool" --add ssd:500G)" 'With two SSDs, convert it to raid1'
}

@test "raid10 metadata moves as far as is safe" {
  make_pool raid10/raid10 hdd:200G hdd:200G hdd:200G hdd:200G
  fill_pool
  add_disks ssd:64G ssd:64G
  remember_pool
  run tierd apply "$pool"
  [[ $status == [03] ]]
  same "$(holders Metadata)" '5 6'
  data_on 1 2 3 4
  unharmed
}

@test "raid10 data leaves one SSD while the other is empty, beside an odd number of HDDs" {
  make_pool raid10/raid10 hdd:60G hdd:200G hdd:200G
  add_disks ssd:94G ssd:16G
  fallocate -l 1500M "$pool/filler"
  workload churn "$pool/small" 2 5
  sync -f "$pool" && rm "$pool/filler" && sync -f "$pool"
  data_on 1 2 3 4
  tierd apply "$pool" || (($? == 3))
  holds "$(holders Data | awk '{print $NF}') <= 3"
}
