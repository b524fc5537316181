#!/usr/bin/env bats
# Chosen files under the daemon, on difficult pools, and when things go wrong.
load ../lib/files

@test "the daemon follows new, changed and renamed files, and leaves alone one that is rewritten constantly" {
  fast_pool raid1/raid1 commit=1
  manage 'data: {fast: [kept/fast], slow: [kept/fast/archive], settle_time: 3s}'
  start_daemon
  eventually 60 on_ssds "$fast"
  rewrite() { while dd if=/dev/zero of="$fast/busy" bs=1M count=20 conv=notrunc,fsync status=none && sync -f "$pool"; do sleep 0.3; done; }
  in_background rewrite
  eventually 60 test -s "$fast/busy"
  random_file 2M "$fast/archive/old"
  random_file 2M "$fast/new/file"
  dd if=/dev/urandom of="$fast/sub/9000000" bs=64K seek=9 count=9 conv=notrunc status=none
  mv "$other/sub" "$fast/moved"
  btrfs -q subvolume create "$fast/nested" && random_file 1M "$fast/nested/file"
  eventually 60 on_ssds "$fast/new" "$fast/sub" "$fast/moved" "$fast/nested"
  on_hdds "$fast/archive"
  holds "$(shown .claims.promoted_today_bytes) < 24 * 2^20"
  kill_with_children "$job"
  eventually 60 on_ssds "$fast/busy"

  # A balance takes them back to the HDDs, and tierd's plugs with them.
  btrfs -q balance start --enqueue -ddevid=3 "$pool"
  eventually 60 on_ssds "$fast/sub" "$fast/busy"
  stop_daemon
  umount "$pool"
}

@test "unchanged files are not walked again, and a rollback is noticed" {
  fast_pool
  btrfs -q subvolume create "$pool/live"
  workload tree "$pool/live" 2000
  btrfs -q subvolume snapshot -r "$pool/live" "$pool/before"
  manage "data: {fast: [live], $copies_only}"
  size=$(du -sB1 "$pool/live" | cut -f1) && sync -f "$pool"
  figures=$(tierd plan "$pool" --json | jq -c '.filesystems[0].files | [.write_bytes, .snapshot_held_bytes, .backup_growth_bytes]')
  same "$figures" "[$size,$size,$size]"
  exits 0 tierd apply
  btrfs -q subvolume snapshot -r "$pool/live" "$pool/after"
  sent=$(btrfs -q send -p "$pool/before" "$pool/after" | wc -c)
  holds "$sent > 0.8 * $size && $sent < 1.1 * $size"
  faulty fail ioctl 0
  "${faulty[@]}" apply
  holds "$(wc -l <"$scratch/calls") < 300"

  btrfs -q subvolume delete "$pool/live" "$pool/.tierd"
  btrfs -q subvolume snapshot "$pool/before" "$pool/live"
  exits 0 tierd apply
  on_ssds "$pool/live"
  on_hdds "$pool/before"
  unharmed
}

@test "a streaming writer takes none of the fast files' room, and causes no move" {
  fast_pool
  exits 0 tierd apply
  placed=$(chunks DATA | grep ' 3:')
  start_daemon
  workload mixed "$pool/stream" 100 50
  for index in {1..60}; do head -c 5M /dev/zero >"$pool/stream/$index"; done
  head -c 400M /dev/zero >"$pool/stream/film"
  sync -f "$pool"
  random_file 30M "$fast/later"
  sync -f "$pool"
  eventually 60 on_ssds "$fast"
  stop_daemon
  holds "$(share_on '3 4' "$pool/stream") < 5"
  same "$(chunks DATA | grep ' 3:')" "$placed"
  holds "$(shown .claims.promoted_today_bytes) < 41 * 2^20"
}

@test "the budget, the daily writes and too few SSDs are named, and files that lost their claim make room" {
  fast_pool
  random_file 40M "$fast/image" && random_file 40M "$other/image"
  remember_pool
  manage 'data: {fast: [kept/fast], daily_writes: 20M}'
  exits 3 tierd apply
  says "$output" 'daily_writes` are spent'
  holds "$(share_on '3 4' "$fast") < 41 && $(share_on '3 4' "$fast") > 35"
  manage 'data: {fast: [kept/fast], budget: 30M, daily_writes: off}'
  exits 3 tierd apply
  says "$output" 'the budget of 30.0 MiB is used up'
  holds "$(share_on '3 4' "$fast") < 61 && $(share_on '3 4' "$fast") > 55"
  writes_nothing exits 3 tierd apply

  manage 'data: {fast: [kept/other], budget: 55M}'
  exits 0 tierd apply
  on_ssds "$other"
  holds "$(share_on '3 4' "$fast") < 1"
  manage 'data: {fast: [kept/other], budget: 0}'
  exits 3 tierd apply
  data_on 1 2
  manage 'devices: {4: prefer-data}'
  exits 3 tierd promote "$fast"
  says "$output" 'raid1 data needs 2 SSDs'
  unharmed
}

@test "chosen files take the place of data that lies on the SSDs by chance" {
  make_pool raid1/raid1 ssd:12G ssd:12G
  short_chunks
  sparse_data 1
  allocate_file chance 5
  add_disks hdd:256G hdd:256G
  allocate_file spacer 1
  some_files "$pool/kept/fast"
  sync -f "$pool"
  remember_pool
  manage 'metadata_room: 4G' 'data: {fast: [kept/fast]}'
  exits 0 tierd apply
  ssds='1 2' on_ssds "$pool/kept/fast"
  unharmed
}

@test "every profile whose copies the SSDs can hold, on pools with holes" {
  for case in single:1 raid0:2 raid1:2 raid1c3:3 raid10:4 raid5:3; do
    count=${case#*:} specs=()
    make_pool "${case%:*}/raid1" hdd:256G hdd:256G hdd:256G hdd:256G
    some_files "$pool/kept/fast" && some_files "$pool/kept/other"
    [[ $case != raid1:* && $case != raid10:* ]] || age_pool 6 40
    for ((index = 0; index < count; index++)); do specs+=(ssd:32G); done
    sync -f "$pool" && add_disks "${specs[@]}"
    remember_pool
    manage 'data: {fast: [kept/fast]}'
    ssds=$(seq -s ' ' 5 $((4 + count)))
    exits 0 tierd apply
    on_ssds "$pool/kept/fast" && on_hdds "$pool/kept/other" || fail "$case: $output"
    manage
    exits 0 tierd demote "$pool/kept/fast"
    on_hdds "$pool/kept" || fail "$case: $output"
    unharmed
    umount "$pool"
  done
}

@test "demote works where the HDDs' chunks are full and the SSDs have the most unallocated space" {
  for case in raid1/compress=no single/compress=zstd raid0/compress=no; do
    make_pool "${case%/*}/raid1" hdd:32G hdd:32G
    mount -o "remount,${case#*/}" "$pool"
    folder=$pool/kept/fast
    some_files "$folder"
    [[ $case != raid1/* ]] || random_file 300M "$folder/large" # more than a chunk
    sync -f "$pool" && add_disks ssd:128G ssd:128G
    short_chunks
    remember_pool
    manage 'data: {}'
    tierd apply && tierd promote "$folder"
    btrfs filesystem sync "$pool" && btrfs -q balance start -dusage=0 "$pool"
    on_ssds "$folder"
    before=$(identity "$folder")
    if [[ $case == single/* ]]; then
      faulty kill dedupe 1
      "${faulty[@]}" demote "$folder" || true
      says "$(ls "$pool/.tierd")" slow-
      exits 0 tierd apply
      same "$(find "$pool/.tierd" -name 'slow-*')" ''
      btrfs filesystem sync "$pool" && btrfs -q balance start -dusage=0 "$pool"
    fi
    exits 0 tierd demote "$folder"
    says "$output" 'data chunk on the HDDs'
    same "$(share_on '1 2' "$folder")" 100.00
    same "$(identity "$folder")" "$before"
    same "$(ls -A "$pool")" kept
    unharmed
    umount "$pool"
  done
}

@test "beside a deduplicator, and under a user's folder of tierd's name, nothing is rewritten" {
  fast_pool
  manage "data: {fast: [kept/fast], $copies_only}"
  cp /bin/sleep "$scratch/bees"
  in_background sh -c 'exec "$0" 600 <"$1"' "$scratch/bees" "$pool"
  exits 3 tierd apply
  says "$output" 'bees is running'
  kill "$job"
  mkdir "$pool/.tierd" && chown nobody "$pool/.tierd"
  exits 3 tierd apply
  says "$output" "$pool/.tierd is not tierd's"
  on_hdds "$fast"
  same "$(ls -A "$pool/.tierd")" ''
  unharmed
}

@test "a hole that is punched into zeros during the copy stays a hole" {
  fast_pool
  exits 0 tierd apply
  head -c 4M /dev/zero >"$fast/zeros"
  faulty wait writeback 2
  in_background "${faulty[@]}" apply >>"$scratch/log"
  eventually 60 awk 'END {exit NR < 2}' "$scratch/calls"
  fallocate --punch-hole -o 1M -l 1M "$fast/zeros"
  before=$(identity "$fast")
  touch "$scratch/calls.go"
  wait "$job"
  same "$(identity "$fast")" "$before"
  on_ssds "$fast/zeros"
}

@test "a reload that adds a fast folder moves what was written before it" {
  fast_pool
  manage 'data: {}'
  start_daemon
  eventually 60 metadata_on 3 4
  random_file 1M "$fast/since-the-start" && sync -f "$pool"
  manage 'data: {fast: [kept/fast]}'
  kill -HUP "$daemon"
  eventually 30 on_ssds "$fast"
  stop_daemon
  manage 'data: {fast: [kept/fsat]}'
  exits 3 tierd apply
  [[ $output != *'converged'* ]]
}

@test "a compressed reflink moves after the file that it was to share with is deleted" {
  fast_pool raid1/raid1 compress-force=zstd:1,commit=1
  mkdir "$pool/pair" && seq 2000000 | head -c 8M >"$pool/pair/a"
  cp --reflink=always "$pool"/pair/{a,b} && sync -f "$pool"
  manage 'data: {fast: [pair], budget: 4M, settle_time: 1s}'
  start_daemon
  eventually 60 shows .placement.state impossible
  same "$(share_on '3 4' "$pool/pair/a") $(share_on '3 4' "$pool/pair/b")" '50.00 50.00'
  rm "$pool/pair/a"
  manage 'data: {fast: [pair], budget: 8M, settle_time: 1s}'
  kill -HUP "$daemon"
  eventually 60 on_ssds "$pool/pair/b"
}
