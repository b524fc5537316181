#!/usr/bin/env bats
# Which files `tierd hot` names for the reads of shared and moved extents, and how many reads it counts.
load ../lib/files

# watch_hot COMMAND...: runs it while `tierd hot` watches. Sets $report, and $served by the devices' counters.
watch_hot() {
  local before watcher
  sync -f "$pool"
  in_background "${tierd[@]}" hot "$pool" --for 5m --json >"$scratch/report"
  watcher=$job
  eventually 60 is_watching "$watcher"
  before=$(reads_served)
  "$@" >/dev/null
  served=$(($(reads_served) - before))
  sleep 0.3 # for the last samples
  finish "$watcher"
  report=$(jq '.filesystems[0]' "$scratch/report")
}

# It catches SIGTERM only once it traces.
is_watching() { (($(sed -n 's/^SigCgt:\t/0x/p' "/proc/$1/status") >> 14 & 1)); }
reads_served() { for disk in "${disks[@]}"; do cat "/sys/class/block/${disk#/dev/}/stat"; done | awk '{all += $1 + $2} END {print all}'; }
reported() { jq -r "$1" <<<"$report"; }
hottest() { reported '[.files[:3][].path] | sort | join(" ")'; }
counted_well() { holds "$(reported "$1") > 0.8 * $served && $(reported "$1") < 1.2 * $served"; }

@test "heat goes to the file, with true counts, among many snapshots and after a balance" {
  make_pool raid1/raid1 hdd:16G hdd:16G
  btrfs -q subvolume create "$pool/live"
  numbered_files "$pool/live/load" 30 2M
  for ((index = 0; index < ${HOT_SNAPSHOTS:-100}; index++)); do
    touch "$pool"/live/load/1[456] # so that each keeps a leaf of its own
    if ((index % 10)); then flags=(-r); else flags=(); fi
    btrfs -q subvolume snapshot "${flags[@]}" "$pool/live" "$pool/$index"
  done
  for balanced in no yes; do
    [[ $balanced == no ]] || btrfs -q balance start --full-balance "$pool"
    watch_hot file-user skewed "$pool/live/load" 14 1 3 1000
    same "$(hottest)" "$(echo "$pool"/live/load/1[456])"
    counted_well .reads
    counted_well '[.files[].reads] | add'
  done
  watch_hot file-user skewed "$pool/20/load" 4 1 2 500
  same "$(hottest)" "$(echo "$pool"/20/load/[456])"
}

@test "heat finds compressed files after a balance, once their subvolume is gone, and in a read-only snapshot" {
  make_pool raid5/raid5 hdd:4G hdd:4G hdd:4G
  mount -o remount,compress-force=zstd:1 "$pool"
  btrfs -q subvolume create "$pool/first"
  numbered_files "$pool/first/padding" 200 1K
  mkdir "$pool/first/load"
  for index in {0..9}; do seq 500000 >"$pool/first/load/$index"; done
  btrfs -q subvolume snapshot -r "$pool/first" "$pool/between"
  btrfs -q subvolume snapshot "$pool/between" "$pool/live"
  btrfs -q balance start --full-balance "$pool"
  btrfs -q subvolume delete "$pool/first" "$pool/between"
  for read_only in false true; do
    btrfs property set "$pool/live" ro $read_only
    watch_hot read_uncached "$pool/live/load/7"
    same "$(reported '.files[0].path')" "$pool/live/load/7"
  done
}

# By processes that have ended before tierd can look at them.
read_uncached() {
  for _ in {1..25}; do
    dd if="$1" iflag=nocache count=0 status=none
    cat "$1"
    sleep 0.05
  done
}

@test "of an image and its reflinks, the one that is read is named, and counted once" {
  make_pool raid1/raid1 hdd:16G hdd:16G
  random_file 16M "$pool/image"
  mkdir "$pool/load"
  for index in {1..8}; do cp --reflink=always "$pool/image" "$pool/copy$index"; done
  for index in {0..9}; do ln "$pool/copy5" "$pool/load/$index"; done
  watch_hot file-user skewed "$pool/load" 0 1 2 500
  same "$(reported '.files[0] | [.path] + .or_paths | join(" ")')" "$pool/copy5"
  counted_well '[.files[].reads] | add'
  read_briefly() { for _ in {1..200}; do dd if="$pool/copy3" bs=4K skip=$((RANDOM % 4096)) count=1 iflag=direct status=none; done; }
  watch_hot read_briefly
  says "$(reported '.files[] | .path, .or_paths[]')" "$pool/copy3"
  counted_well '[.files[].reads] | add'
}

@test "what raid5 reads in order to write is not counted" {
  make_pool raid5/raid1 hdd:4G hdd:4G hdd:4G
  mkdir "$pool/load"
  chattr +C "$pool/load"
  random_file 64M "$pool/load/image"
  overwrite() {
    for _ in {1..200}; do
      dd if=/dev/zero of="$pool/load/image" bs=4K seek=$((RANDOM % 16384)) count=1 oflag=direct conv=notrunc status=none
    done
  }
  watch_hot overwrite
  holds "$served > 100 && $(reported .reads) < 0.1 * $served"
  same "$(reported '.files | length')" 0
}

@test "neither hot nor the daemon calls LOGICAL_INO" {
  fast_pool
  numbered_files "$pool/load" 10 2M
  manage 'data: {hot: true}'
  export ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 # which does not work under strace
  traced=(strace -f --seccomp-bpf -e trace=ioctl -A -o "$scratch/calls" "${tierd[@]}")
  in_background file-user skewed "$pool/load" 3 1 600 500 >/dev/null
  says "$("${traced[@]}" hot "$pool" --for 2s)" "$pool/load/3"
  in_background "${traced[@]}" run &>>"$scratch/log"
  eventually 120 on_ssds "$pool/load/3"
  kill "$(ps -o pid= --ppid "$job" | tr -d ' ')"
  wait "$job"
  grep -q TREE_SEARCH "$scratch/calls"
  same "$(grep -c LOGICAL_INO "$scratch/calls")" 0
}
