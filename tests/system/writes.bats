#!/usr/bin/env bats
# `data.writes`, judged by FIEMAP, `df` and device counters.
load ../lib/files

# landing_pool SETTINGS [HDD_SIZE [SSD_SIZE]]: zstd, snapshotted, and with gaps of every size class
landing_pool() {
  make_pool "${PROFILES:-raid1/raid1}" "hdd:${2:-256G}" "hdd:${2:-256G}"
  mount -o remount,compress=zstd:1 "$pool"
  short_chunks
  btrfs -q subvolume create "$pool/kept"
  head -c 12M /dev/urandom >"$scratch/noise"
  burst "$pool/kept/old" 2
  find "$pool/kept/old" -type f -name '*[02468]' -delete
  btrfs -q subvolume snapshot -r "$pool/kept" "$pool/first"
  add_disks "ssd:${3:-32G}" "ssd:${3:-32G}"
  remember_pool
  manage "data: {writes: true, $1}" "mover: {daily_budget: 1M, min_free: ${FLOOR:-5G}, max_defer: ${DEFER:-1s}}"
}

# burst FOLDER COUNT: so many times 50 MiB of buffered, direct, preallocated and compressed data
burst() {
  local index
  mkdir -p "$1"
  for ((index = 0; index < $2; index++)); do
    cp "$scratch/noise" "$1/buffered$index"
    dd if="$scratch/noise" of="$1/direct$index" bs=1M oflag=direct status=none
    fallocate -l 20M "$1/preallocated$index"
    dd if="$scratch/noise" of="$1/preallocated$index" bs=1M conv=notrunc status=none
    head -c 4M "$scratch/noise" | base64 >"$1/compressed$index"
    workload tree "$1/tree$index" 100
  done
  sync -f "$pool"
}

free_mib() { sync -f "$pool" && df --output=avail -BM "$pool" | tr -dc 0-9; }
written_to() { sync -f "$pool" && sectors_written | sed -n "$1p"; }

@test "bursts land round after round, old ones drain into the gaps, and snapshots see nothing" {
  DEFER=30m landing_pool 'write_room: 200M, budget: 1280M'
  free=$(free_mib)
  start_daemon
  eventually 120 has_room_for_writes
  holds "$(free_mib) > 0.98 * ($free - 2048)"
  hdd=$(written_to 1) ssd=$(written_to 3) size=0
  for round in $(seq "${WRITE_ROUNDS:-10}"); do
    sent=$(shown .claims.promoted_today_bytes)
    burst "$pool/new$round" 4
    holds "$(share_on '3 4' "$pool/new$round") >= 90"
    eventually 300 has_seen_landing "$sent" 170
    size=$((size + $(disk_usage "$pool/new$round")))
    btrfs -q subvolume snapshot -r "$pool" "$pool/snapshot$round"
    rm -rf "$pool/new$((round - 3))"/{buffered0,direct1,tree2}
    ((round < 3)) || btrfs -q subvolume delete "$pool/snapshot$((round - 2))"
    btrfs filesystem sync "$pool"
    btrfs -q subvolume sync "$pool" && sync -f "$pool"
    # On a slow machine, the look that finds the new gaps would come up to a minute later.
    kill -HUP "$daemon"
    eventually 180 has_room_for_writes
  done
  echo "# $((size >> 20)) MiB: $((($(written_to 3) - ssd) >> 11)) to an SSD, $((($(written_to 1) - hdd) >> 11)) to an HDD" >&3
  holds "($(written_to 1) - $hdd) * 512 <= 1.1 * $size && ($(written_to 3) - $ssd) * 512 <= 1.2 * $size"
  ((round < 10)) || holds "$(share_on '3 4' "$pool/new1") < 50 && $(bytes_moved) > 2^28"
  holds "$(chunks DATA | grep -c ' 3:') <= 5 && $(shown .claims.landed_share) > 0.9"
  data=$(chunks DATA)
  writes_nothing sleep 3
  same "$(chunks DATA)" "$data"
  btrfs -q subvolume snapshot -r "$pool/kept" "$pool/next"
  holds "$(btrfs -q send -p "$pool/first" "$pool/next" | wc -c) < 1000"
  stop_daemon
  unharmed
}

@test "a drain waits for the end of a burst that takes its time" {
  DEFER=30m landing_pool 'write_room: 200M, budget: 1G'
  exits 0 tierd apply
  fallocate -l 120M "$pool/earlier1" && fallocate -l 120M "$pool/earlier2"
  start_daemon
  eventually 120 has_room_for_writes
  moved=$(bytes_moved)
  for index in {1..16}; do
    dd if="$scratch/noise" of="$pool/slow$index" bs=12M oflag=direct status=none
    sync -f "$pool"
    sleep 0.5
  done
  holds "$(share_on '3 4' "$pool"/slow*) >= 90"
  has_drained() { holds "$(bytes_moved) > $moved"; }
  eventually 120 has_drained
  eventually 120 has_room_for_writes
}

@test "a burst that outruns the room goes on to the HDDs, also without the daemon, and turning it off leaves nothing" {
  for PROFILES in ${WRITE_PROFILES:-raid1/raid1 raid10/raid1}; do
    landing_pool 'write_room: 100M'
    used=$(data_used)
    exits 0 tierd plan "$pool"
    says "$output" 'An fsync still waits for the HDDs'
    exits 0 tierd apply
    writes_nothing tierd apply
    for index in {1..50}; do fallocate -l 60M "$pool/much$index"; done
    holds "$(share_on '3 4' "$pool"/much*) > 0 && $(share_on '3 4' "$pool"/much*) < 50"
    rm "$pool"/much*
    start_daemon
    eventually 120 has_room_for_writes
    [[ -e $pool/.tierd/gaps ]]
    manage 'data: {}'
    kill -HUP "$daemon"
    eventually 60 test ! -e "$pool/.tierd"
    stop_daemon
    btrfs -q subvolume sync "$pool"
    same "$(data_used)" "$used"
    unharmed
    umount "$pool"
  done
}

@test "too many gaps are compacted, plan says how much that moves, and df stays whole" {
  landing_pool 'write_room: 200M' 64G 32G
  # The first chunk is of full length, and its gap alone would be most of what so small a pool may hold.
  btrfs -q balance start -d "$pool"
  for ((index = 0; index < 400; index++)); do fallocate -l 10M "$pool/sparse$((index % 10))-$index"; done
  rm "$pool"/sparse[1-9]-*
  sync -f "$pool"
  plan=$(tierd plan "$pool" --json | jq -c '.filesystems[0].summary')
  holds "$(jq .compaction_bytes <<<"$plan") > 2^24 && $(jq .landing_share <<<"$plan") < 0.5"
  says "$(tierd plan "$pool")" 'Closing them moves'
  start_daemon
  eventually 180 has_room_for_writes
  free=$(free_mib)
  burst "$pool/new" 3
  holds "$(share_on '3 4' "$pool/new") >= 90"
  holds "$(du -sm "$pool/.tierd" | cut -f1) < 0.02 * $free"
  holds "$(tierd history "$pool" --json | jq '[.events[] | select(.reason == "hdd-gaps") | .numbers.bytes] | add') < 2 * $(jq .compaction_bytes <<<"$plan")"
}

@test "a pool takes as much as without tierd, with the daemon running, paused, stopped or killed" {
  FLOOR=1G landing_pool 'write_room: 200M' 24G 12G
  fill() {
    local index
    for ((index = 0; ; index++)); do fallocate -l 64M "$pool/fill$index" 2>/dev/null || break; ((index % 8)) || sleep 0.03; done
    sleep 1
    for ((; ; index++)); do fallocate -l 64M "$pool/fill$index" 2>/dev/null || break; done
    taken=$((index * 64))
    [[ $state != running ]] || tierd pause "$pool"
    delete_and_free "$pool"/fill*
  }
  manage && tierd apply
  state=without && fill && most=$taken
  for state in running paused stopped killed; do
    manage 'data: {writes: true, write_room: 200M}' 'mover: {min_free: 1G}' 'metadata_room: 2G'
    tierd resume "$pool"
    start_daemon
    eventually 120 has_room_for_writes
    case $state in
      paused) tierd pause "$pool" ;;
      stopped) stop_daemon ;;
      killed) kill_with_children "$daemon" && tierd restore "$pool" ;;
    esac
    fill
    echo "# $state: $taken MiB of $most" >&3
    holds "$taken >= $most - 256"
    [[ $state != @(running|paused) ]] || stop_daemon
  done
}

@test "no more room is made once the day's writes are spent, and status and the metrics say so" {
  landing_pool 'write_room: 100M, daily_writes: 150M'
  mkdir "$scratch/bin"
  printf '#!/bin/sh\necho %s\n' "'{\"nvme_smart_health_information_log\": {\"percentage_used\": 7}}'" >"$scratch/bin/smartctl"
  chmod +x "$scratch/bin/smartctl"
  echo "metrics: {textfile: $scratch/metrics.prom}" >>"$config"
  PATH=$scratch/bin:$PATH start_daemon
  eventually 120 has_room_for_writes
  burst "$pool/new" 4
  is_spent() { says "$(tierd status "$pool")" 'daily_writes` are spent'; }
  eventually 60 is_spent
  placed=$(chunks DATA | grep ' 3:')
  for index in {1..30}; do fallocate -l 60M "$pool/much$index"; done
  eventually 60 test ! -e "$pool/.tierd/gaps"
  sleep 3
  same "$(chunks DATA | grep ' 3:')" "$placed"
  shows '| [.devices[2].wear, .claims.writes, .claims.to_drain_bytes]' '[0.07,true,0]'
  eventually 60 grep -q '^tierd_landed_ratio' "$scratch/metrics.prom"
  says "$(<"$scratch/metrics.prom")" 'devid="3"} 0.07'
}

@test "a kill or a failure while room is made leaves nothing after a restore" {
  landing_pool 'write_room: 100M'
  manage && tierd apply
  used=$(data_used)
  manage 'data: {writes: true, write_room: 100M}'
  for fault in kill:fallocate:1 fail:fallocate:3 kill:resize:2 fail:resize:5 kill:fallocate:12 fail:xattr:2; do
    IFS=: read -r kind calls step <<<"$fault"
    faulty "$kind" "$calls" "$step"
    "${faulty[@]}" apply &>>"$scratch/log" || true
    holds "$(wc -l <"$scratch/calls") >= $step"
    exits 0 tierd restore "$pool"
    btrfs -q subvolume sync "$pool"
    nothing_left_over
    same "$fault $(data_used) $(echo "$pool"/.tierd*)" "$fault $used $pool/.tierd*"
    btrfs -q balance start -dusage=0 "$pool"
  done
  unharmed
}
