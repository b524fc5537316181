#!/usr/bin/env bats
# `data.fast`, `promote` and `demote`, judged by FIEMAP, checksums and device counters. It can run in a guest too.
load ../lib/files

@test "a fast folder moves, its neighbour stays, a second apply writes nothing, and demote leaves nothing" {
  fast_pool
  used=$(data_used) before=$(identity "$fast")
  exits 0 tierd plan "$pool"
  says "$output" 'will be written for 4 files'
  exits 0 tierd apply
  on_ssds "$fast"
  on_hdds "$other"
  same "$(identity "$fast")" "$before"
  writes_nothing tierd apply
  says "$(tierd where "$fast")" 'on SSDs: `data.fast` lists it'
  same "$(stat -c '%a %U' "$pool/.tierd")" '700 root'

  # After a new mount, the kernel has to be made to heed the anchors again.
  unharmed
  random_file 3M "$fast/new"
  contents_before=$(contents)
  exits 0 tierd apply
  on_ssds "$fast/new"

  manage
  exits 0 tierd demote "$fast"
  on_hdds "$fast"
  same "$(identity "$fast/sub")" "$before"
  same "$(ls -A "$pool")" kept
  btrfs -q subvolume sync "$pool"
  holds "$(data_used) == $used + 3 * 2^20"
  unharmed
}

@test "sparse, preallocated, compressed, no-COW, hard-linked and reflinked files keep what they are" {
  fast_pool raid1/raid1 compress-force=zstd:1,strictatime
  manage "data: {$copies_only}"
  truncate -s 1G "$fast/sparse"
  for at in 0 7 500; do dd if=/dev/urandom of="$fast/sparse" bs=1M seek=$at count=1 conv=notrunc status=none; done
  fallocate -l 4M "$pool/preallocated"
  dd if=/dev/urandom of="$pool/preallocated" bs=1M seek=1 count=1 conv=notrunc status=none
  seq 500000 >"$fast/text"
  touch "$fast/nocow" && chattr +C "$fast/nocow" && random_file 2000001 "$fast/nocow"
  ln "$fast/sub/1000001" "$fast/link"
  random_file 10000001 "$fast/image"
  cp --reflink=always "$fast/image" "$fast/clone"
  dd if=/dev/urandom of="$fast/clone" bs=64K seek=20 count=1 conv=notrunc status=none
  setfattr -n user.note -v kept "$fast/image"
  sync -f "$pool"
  sums=$(cksum "$fast"/{sparse,text,nocow,image,clone} "$pool/preallocated")
  before=$(identity "$fast" "$pool/preallocated")

  exits 0 tierd promote "$fast" "$pool/preallocated"
  on_ssds "$fast"
  on_hdds "$other"
  same "$(share_on '3 4' "$pool/preallocated")" 25.00
  same "$(identity "$fast" "$pool/preallocated")" "$before"
  same "$(btrfs filesystem du --raw -s "$fast/clone" | awk 'END {print $2}')" 65536
  manage
  exits 0 tierd demote "$fast" "$pool/preallocated"
  on_hdds "$fast" "$pool/preallocated"
  same "$(identity "$fast" "$pool/preallocated")" "$before"
  same "$(btrfs filesystem du --raw -s "$fast/clone" | awk 'END {print $2}')" 65536
  says "$(filefrag -e "$fast/text")" encoded
  umount "$pool" && mount_pool
  same "$(cksum "$fast"/{sparse,text,nocow,image,clone} "$pool/preallocated")" "$sums"
  same "$(getfattr --absolute-names --only-values -n user.note "$fast/image")" kept
}

@test "what must not be touched is skipped and named, and no link is followed" {
  fast_pool
  manage "data: {fast: [kept/fast], $copies_only}"
  for name in immutable leased verity; do random_file 200K "$fast/$name"; done
  chattr +i "$fast/immutable"
  touch "$fast/swap" && chattr +C "$fast/swap" && random_file 1M "$fast/swap" && mkswap -q "$fast/swap" 2>/dev/null
  btrfs -q subvolume create "$fast/nested"
  random_file 300K "$fast/nested/file"
  btrfs -q subvolume snapshot -r "$fast/nested" "$fast/snapshot"
  ln -s "$other" "$fast/outside" && ln -s "$other/sub/5000" "$fast/outside-file" && ln -s . "$fast/loop"
  mkfifo "$fast/pipe" && mknod "$fast/device" c 1 5
  mkdir "$fast/mounted" && mount --bind "$other" "$fast/mounted"
  skipped=("$fast"/{immutable,leased,swap,snapshot})
  # Not every kernel is built with it.
  ! file-user verity "$fast/verity" 2>/dev/null || skipped+=("$fast/verity")
  sync -f "$pool"
  in_background file-user lease "$fast/leased"
  eventually 30 grep -q "LEASE.* $job " /proc/locks

  exits 3 tierd apply
  for path in "${skipped[@]}"; do says "$output" "skipped $path"; done
  finish "$job"
  on_ssds "$fast/sub" "$fast/nested"
  on_hdds "${skipped[@]}" "$other"
  exits 0 tierd apply
  on_ssds "$fast/leased"
  says "$(tierd plan "$pool")" "skipped $fast/swap: it is a swapfile"
  exits 3 tierd promote "$fast/immutable"
  exits 2 tierd promote "$fast/outside"
  exits 2 tierd promote "$fast/pipe"
  same "$(tierd history "$pool" | grep -c "$fast" || true)" 0

  chattr -i "$fast/immutable"
  manage "data: {fast: [kept/fast, kept/fast/outside], $copies_only}"
  exits 3 tierd apply
  says "$output" 'goes through a symbolic link'
  mkdir "$pool/covered" && mount -t tmpfs none "$pool/covered" && mkdir "$pool/covered/inner"
  for case in 'kept/fast/outside/sub:symbolic link' 'covered:another filesystem' 'covered/inner:another filesystem' \
    'kept/fast/pipe:neither a folder' 'kept/fast/immutable/sub:Not a directory' 'absent/sub:No such file'; do
    manage "data: {fast: [kept/fast, ${case%:*}], $copies_only}"
    exits 3 tierd apply
    says "$output" "${case#*:}"
  done
  umount "$pool/covered"
  on_ssds "$fast/immutable"
  on_hdds "$other"
}

@test "writers, truncates, renames, snapshots and a send race it" {
  fast_pool
  btrfs -q subvolume create "$pool/live"
  manage 'data: {fast: [live, kept/fast]}'
  in_background file-user race "$pool/live/own" 1000
  racer=$job
  for round in $(seq "${RACE_ROUNDS:-3}"); do
    btrfs -q subvolume snapshot -r "$pool/live" "$pool/snapshot$round"
    sum=$(cat "$pool/snapshot$round"/own/* /dev/null | cksum)
    in_background btrfs -q send -f /dev/null "$pool/snapshot$round"
    tierd apply >>"$scratch/log" || (($? == 3))
    tierd demote "$pool/live" >>"$scratch/log" || (($? == 3))
    wait "$job"
    same "$(cat "$pool/snapshot$round"/own/* /dev/null | cksum)" "$sum"
  done
  finish "$racer"
  sum=$(cat "$pool"/live/own/* | cksum)
  exits 0 tierd apply
  on_ssds "$pool/live" "$fast"
  unharmed
  same "$(cat "$pool"/live/own/* | cksum)" "$sum"
}
