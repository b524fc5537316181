#!/usr/bin/env bats
# `data: {small: true}`, judged by FIEMAP and the chunk map.
load ../lib/tierd

@test "small files move to the SSDs, in snapshots and reflinks too, and send is as before" {
  small_pool 300 raid1/raid1 compress=zstd:1
  cp -r --reflink=always "$pool/kept/src/1" "$pool/clone"
  btrfs -q subvolume snapshot -r "$pool" "$pool/first"
  find "$pool/kept/src" -name '*[05]' -type f -delete
  workload sources "$pool/kept/src/more" 250
  btrfs -q subvolume snapshot -r "$pool" "$pool/second"
  remember_pool
  stream() { btrfs -q send -p "$pool/first" "$pool/second" | cksum; }
  btrfs filesystem sync "$pool"
  sent=$(stream) used=$(<"$sysfs/allocation/data/bytes_used")
  exits 0 tierd apply "$pool"
  small_files_on 3 4
  metadata_on 3 4
  same "$(share_on '3 4' "$pool/first/kept/src" "$pool/clone")" 100.00
  same "$(stream) $(<"$sysfs/allocation/data/bytes_used")" "$sent $used"
  written=$(sectors_written)
  exits 0 tierd apply "$pool"
  btrfs filesystem sync "$pool"
  same "$(sectors_written)" "$written"
  unharmed
  workload sources "$pool/new" 20
  sync -f "$pool"
  same "$(share_on '3 4' "$pool/new")" 100.00
}

@test "half-empty chunks are copied once, and not into one another" {
  small_pool 700
  find "$pool/kept/src" -mindepth 1 -maxdepth 1 -name '*[02468]' -exec rm -r {} +
  btrfs filesystem sync "$pool"
  remember_pool
  small=$(du -sB1 "$pool/kept/src" | cut -f1) before=$(sectors_written | head -1)
  exits 0 tierd apply "$pool"
  small_files_on 3 4
  holds "($(sectors_written | head -1) - $before) * 512 < 0.15 * $small"
  unharmed
}

@test "every profile whose copies the SSDs can hold" {
  for case in single:1 raid0:2 raid1c3:3 raid10:4 raid10:2 raid5:3 raid6:3; do
    count=${case#*:} specs=()
    make_pool "${case%:*}/raid1" hdd:1T hdd:1T hdd:1T hdd:1T
    add_sources 40
    for ((index = 0; index < count; index++)); do specs+=(ssd:64G); done
    add_disks "${specs[@]}"
    remember_pool
    manage 'data: {small: true}'
    exits 0 tierd apply "$pool"
    small_files_on "$(seq -s ' ' 5 $((4 + count)))" || fail "$case: $output"
    unharmed
    umount "$pool"
  done
}

@test "on old pools with holes far larger than the SSDs, mirrored and striped" {
  for profile in raid1 raid10 raid5; do
    make_pool $profile/raid1 hdd:1T hdd:1T hdd:1T hdd:1T
    add_sources 30
    age_pool 12 50
    add_disks ssd:32G ssd:32G
    remember_pool
    manage 'data: {small: true}'
    exits 0 tierd apply "$pool"
    small_files_on 5 6 || fail "$profile: $output"
    same "$(share_on '1 2 3 4' "$pool"/aged*)" 100.00
    unharmed
    umount "$pool"
  done
}

@test "with too few SSDs for every copy, no data moves, and the number needed is named" {
  make_pool raid1/raid1 hdd:1T hdd:1T
  add_sources 10
  add_disks ssd:64G
  manage 'data: {small: true}'
  exits 0 tierd apply "$pool"
  says "$output" 'raid1 data needs 2 SSDs'
  data_on 1 2
}

@test "chunks that mix small and large extents are sorted" {
  make_pool raid1/raid1 hdd:1G hdd:1G
  # With no room for another chunk, the kernel mixes sizes as it did before it had classes.
  for ((index = 0; ; index++)); do fallocate -l 9M "$pool/large$((index % 3))-$index" 2>/dev/null || break; done
  rm "$pool"/large[12]-*
  btrfs filesystem sync "$pool"
  add_sources 150
  for id in 1 2; do
    truncate -s 1T "$scratch/disk$((id - 1))" && losetup -c "${disks[id - 1]}"
    btrfs -q filesystem resize $id:max "$pool"
  done
  add_disks ssd:64G ssd:64G
  remember_pool
  manage 'data: {small: true}'
  exits 0 tierd apply "$pool"
  small_files_on 3 4
  same "$(share_on '1 2' "$pool"/large*)" 100.00
  unharmed
}

@test "what fits in the budget is kept, the rest is named, and nothing moves again" {
  small_pool 900
  # One of the four chunks is kept for new writes.
  manage 'data: {small: true, budget: 1G}'
  exits 0 tierd apply "$pool"
  says "$output" 'of small data stays on the HDDs'
  same "$(chunks DATA | grep -c ' 3:')" 3
  holds "$(share_on '3 4' "$pool/kept/src") > 50"
  holds "($(shown .claims.small_left_bytes) / $(shown .claims.small_data_bytes) + $(share_on '3 4' "$pool/kept/src") / 100 - 1)^2 < 0.0004"
  data=$(chunks DATA)
  exits 0 tierd apply "$pool"
  same "$(chunks DATA)" "$data"
  manage 'data: {small: true, budget: 256M}'
  exits 0 tierd apply "$pool"
  same "$(chunks DATA | grep -c ' 3:')" 1
  unharmed
}

# steady_writer KEEP_MIB SETTINGS
steady_writer() {
  small_pool 1
  manage "data: {$2}"
  exits 0 tierd apply "$pool"
  start_daemon
  workload mixed "$pool/mixed" 1500 "$1"
  eventually 120 shows .placement.state converged
  data=$(chunks DATA)
  echo "# moved $(($(bytes_moved) >> 20)) MiB for 1500 MiB of small data" >&3
  holds "$(bytes_moved) <= 1.2 * 1500 * 2^20"
  touch "$pool/stir" && sync -f "$pool" && sleep 2
  exits 0 tierd apply "$pool"
  same "$(chunks DATA)" "$data"
}

@test "under a steady writer, new small files land on the SSDs, and little is moved" {
  steady_writer 800 'small: true'
  holds "$(share_on '3 4' "$pool/mixed/small") >= 99"
}

@test "at twice the budget, a steady writer causes no churn" {
  steady_writer 1024 'small: true, budget: 512M'
  same "$(chunks DATA | grep -c ' 3:')" 2
}

@test "where, status and plan agree with FIEMAP" {
  small_pool 50
  small=$(du -sB1 "$pool/kept/src" | cut -f1)
  manage
  holds "($(tierd plan "$pool" --json | jq '.filesystems[0].sizing.small_data_bytes') / $small - 1)^2 < 0.0001"
  exits 0 tierd plan "$pool"
  says "$output" 'set `data: {small: true}`'
  manage 'data: {small: true}'
  exits 0 tierd where "$pool/kept/src"
  says "$output" '100% on HDDs: small data that is still to move'
  exits 0 tierd apply "$pool"
  ln -s / "$pool/kept/link" && mkfifo "$pool/kept/pipe" && ln "$pool/kept/big/large" "$pool/kept/again"
  echo tiny >"$pool/kept/"$'odd\n"name' && truncate -s 1M "$pool/kept/sparse" && sync -f "$pool"
  mount -o remount,strictatime "$pool"
  times=$(stat -c %x "$pool/kept/src" "$pool/kept/big/large")
  report=$(tierd where --json "$pool/kept" "$pool/kept/big/medium" | jq -c '.paths[] | [.ssd_bytes, .hdd_bytes, .unplaced_bytes, [.parts[].rule]]')
  same "$(stat -c %x "$pool/kept/src" "$pool/kept/big/large")" "$times"
  same "$report" "[$(find "$pool/kept/src" -type f -printf '%s\n' | awk '{all += int(($1 + 4095) / 4096) * 4096} END {print all + 5}'),$((21 << 20)),$((1 << 20)),[\"metadata\",\"small\",\"default\"]]
[0,$((1 << 20)),0,[\"default\"]]"
  exits 2 tierd where "$pool/absent" "$pool/kept/big"
  says "$output" 'No such file'
  says "$output" '21.0 MiB in 2 files'
  same "$(shown '.devices[2].ssd_space | [add, .small_data_bytes]')" "[$((64 << 30)),$((256 << 20))]"
}
