#!/usr/bin/env bats
# The block group items of new chunks, judged by `btrfs check`. On one processor, a real-time process overtakes the
# worker that records a chunk, and its commit leaves the item stale. TIERD_NEW_CHUNKS is the least number to make.
load ../lib/files

items_are_sound() { btrfs check --force "${disks[0]}" &>"$scratch/check" || fail "$(<"$scratch/check")"; }

# sound_at CALL NUMBER COMMAND...: holds tierd before that call, and checks the last commit
sound_at() {
  mount -o remount,commit=300 "$pool"
  faulty hang "$1" "$2"
  in_background chrt --fifo 1 "${faulty[@]}" "${@:3}" &>>"$scratch/log"
  eventually 60 awk "END {exit NR < $2}" "$scratch/calls"
  items_are_sound
}

@test "the chunk that a data move needs is recorded with its usage" {
  make_pool raid1/raid1 ssd:64G ssd:64G
  allocate_file chance 1
  add_disks hdd:16G hdd:16G
  manage 'data: {budget: 0}'
  sound_at resize 4 apply
}

@test "the chunk that a promotion needs is recorded with its usage" {
  fast_pool
  manage
  tierd apply
  sound_at clone 1 promote "$fast"
}

# beside_committer COMMAND...: checks at once, since a later step would cover a stale item up, and notes the chunks
beside_committer() {
  in_background chrt --fifo 2 workload commit "$pool" 3600 100
  # The cleaner deletes the last command's empty chunks meanwhile, and the holes can spoil two fences in a row.
  chrt --fifo 1 "${tierd[@]}" "$@" &>>"$scratch/log" || {
    says "$(tail -n 1 "$scratch/log")" 'two setbacks'
    echo "# again, with $(chunks DATA | wc -l) data chunks of $(wc -l <"$scratch/before") chunks before" >&3
    items_are_sound
    chrt --fifo 1 "${tierd[@]}" "$@" &>>"$scratch/log"
  }
  finish "$job"
  chunks 'DATA|METADATA|SYSTEM' >"$scratch/now"
  # Of a reserve's many chunks, only a few count.
  made=$((made + $(grep -cvFxf "$scratch/before" -m 5 "$scratch/now" || true)))
  mv "$scratch/now" "$scratch/before"
  items_are_sound
}

@test "beside a real-time committer, no kind of step leaves a stale item" {
  make_pool raid1/raid1 hdd:32G hdd:32G
  short_chunks
  fast=$pool/kept/fast
  random_file 100K "$fast/small"
  random_file 300K "$fast/medium"
  chrt --batch 0 fallocate -l 66M "$pool/large"
  add_disks ssd:16G ssd:16G
  chunks 'DATA|METADATA|SYSTEM' >"$scratch/before"
  made=0 ssds='3 4' hdds='1 2' floor=34G
  # The disks swap classes after each round, so that everything has to move again.
  while ((made < ${TIERD_NEW_CHUNKS:-1})); do
    classes="${ssds% *}: {class: ssd}, ${ssds#* }: {class: ssd}"
    classes="devices: {$classes, ${hdds% *}: {class: hdd}, ${hdds#* }: {class: hdd}}"
    manage "$classes" "mover: {min_free: $floor}" 'data: {budget: 0}'
    beside_committer apply
    metadata_on "$ssds"
    manage "$classes" 'data: {settle_time: 1s}'
    beside_committer promote "$fast"
    on_ssds "$fast"
    beside_committer demote "$fast"
    on_hdds "$fast"
    manage "$classes" 'data: {small: true}'
    beside_committer apply
    on_ssds "$fast/small"
    swapped=$ssds ssds=$hdds hdds=$swapped floor=5G
  done
  logged 'as empty data chunks'
  echo "# $made chunks made, $(times_logged 'the kernel recorded') items mended by the audit" >&3
}
