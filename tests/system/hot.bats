#!/usr/bin/env bats
# `tierd hot` and `data.hot`, judged by FIEMAP. It can run in a guest too.
load ../lib/files

hot_pool() {
  fast_pool
  numbered_files "$pool/load" 30 "${1:-1M}"
}

# hot_files: their names, as `tierd hot` finds the three that cost most
# In so short a watch, only a step back of over 1 MiB is sure to count. So the files must be larger than that.
hot_files() { tierd hot "$pool" --for "${HOT_WATCH:-2s}" --json | jq -r '[.filesystems[0].files[:3][].path | sub(".*/"; "")] | sort | join(" ")'; }

@test "hot names the files that are read most, on stripes too, with no SSD and no write" {
  for profile in ${HOT_PROFILES:-raid1 raid0 raid10 raid5 raid6}; do
    make_pool "$profile/raid1" hdd:16G hdd:16G hdd:16G hdd:16G
    numbered_files "$pool/load" 30 2M
    btrfs -q subvolume snapshot -r "$pool" "$pool/snapshot"
    sync -f "$pool"
    in_background file-user skewed "$pool/load" 14 1 600 500 >/dev/null
    same "$profile: $(hot_files)" "$profile: 14 15 16"
    if [[ $profile == raid1 ]]; then
      writes_nothing exits 0 tierd hot "$pool" --for 2s
      says "$output" "$pool/load/15"
    fi
    finish "$job"
    umount "$pool"
  done
}

@test "the daemon promotes what is hot, swaps it when that changes, and remembers it" {
  hot_pool
  manage 'data: {hot: true, budget: 3M, slow: [load/22]}'
  start_daemon
  in_background file-user skewed "$pool/load" 10 1 600 500 >/dev/null
  eventually 120 on_ssds "$pool"/load/1[012]
  finish "$job"
  stop_daemon
  holds "$(sqlite3 "$scratch/state/tierd.db" 'SELECT count(*) FROM heat WHERE promoted') == 3"

  # Only what it remembers can tell it which files to demote.
  start_daemon
  in_background file-user skewed "$pool/load" 20 1 600 500 >/dev/null
  eventually 240 on_ssds "$pool"/load/2[01]
  on_hdds "$pool/load/22" "$pool/kept"
  holds "$(share_on '3 4' "$pool/load") <= 10"
  finish "$job"
  stop_daemon
  unharmed
}

@test "of a large file only the hot parts move, and they count as one file" {
  fast_pool
  random_file 64M "$pool/image" && sync -f "$pool"
  manage 'data: {hot: true, budget: 4M}'
  tierd apply >/dev/null
  start_daemon
  awk 'BEGIN {srand(1); for (n = 0; n < 100000; n++) print (n % 2 ? 8 : 40) * 2048 + 8 * int(rand() * 512), 8}' >"$scratch/reads"
  replay() { exec workload replay "$pool/image" 300 <"$scratch/reads"; }
  in_background replay
  eventually 120 eval 'same "$(share_on "3 4" "$pool/image")" 6.25'
  eventually 30 is_at_rest
  finish "$job"
  stop_daemon
  same "$(tierd history "$pool" --json | jq -c '[.events[] | select(.kind == "promote") | .numbers.files] | unique')" '[1]'
}

@test "a backup and a scrub promote nothing" {
  fast_pool raid1/raid1 compress=zstd:1
  workload sources "$pool/kept/src" 4
  seq 2000000 >"$pool/kept/log"
  for piece in $(seq 40 | tac); do dd if=/dev/urandom of="$pool/kept/scattered" bs=64K seek="$piece" count=1 conv=notrunc,fsync status=none; done
  numbered_files "$pool/load" 10 200K
  umount "$pool"
  mount_pool
  manage 'data: {hot: true}'
  start_daemon
  eventually 60 shows .placement.state converged
  tar -cf - -C "$pool" kept | cat >/dev/null
  btrfs -q scrub start -B "$pool"
  # Once this one has been promoted, the daemon has weighed the reads before it.
  in_background file-user skewed "$pool/load" 3 1 600 100 >/dev/null
  eventually 120 on_ssds "$pool/load/3"
  on_hdds "$pool/kept"
}

@test "hot sees through partitions that share a disk" {
  new_disk hdd:8G
  for start in 1 4; do addpart "$disk" $start $((start * 2 ** 21)) $((3 * 2 ** 21)); done
  disks=("$disk"p{1,4})
  mkfs.btrfs -qfK -d raid0 -m raid1 "${disks[@]}" &>/dev/null
  mount_pool
  numbered_files "$pool/load" 30 2M
  in_background file-user skewed "$pool/load" 7 1 600 500 >/dev/null
  found=$(hot_files)
  finish "$job"
  umount "$pool"
  for start in 1 4; do delpart "$disk" $start; done
  same "$found" '7 8 9'
}

@test "preallocated space in a hot chunk does not keep the daemon busy" {
  hot_pool
  manage 'data: {hot: true}'
  start_daemon
  in_background file-user skewed "$pool/load" 10 1 600 500 >/dev/null
  eventually 120 on_ssds "$pool/load/10"
  finish "$job"
  stop_daemon
  touch "$pool/filler"
  for ((at = 1; at < 1600; at++)); do
    fallocate -o "${at}M" -l 1M "$pool/filler"
    ((at % 8)) || [[ $(share_on '3 4' "$pool/filler") == 0.00 ]] || break
  done
  fallocate -n -o 1M -l 1M "$pool/load/10"
  on_ssds "$pool/load/10"
  manage 'data: {hot: true, slow: [load]}'
  start_daemon
  eventually 60 shows .placement.state converged
  same "$(share_on '3 4' "$pool/load/10")" 50.00
}
