#!/usr/bin/env bats
# Compressed and snapshotted data moves with its chunks, judged by FIEMAP, compsize, `btrfs send` and device counters.
load ../lib/files

# owners_pool [PROFILES [HDD...]]: zstd, with gaps of every size class in older chunks, and then live/fast under a snapshot
owners_pool() {
  local index hdds=("${@:2}")
  ((${#hdds[@]})) || hdds=(hdd:256G hdd:256G)
  make_pool "${1:-raid1/raid1}" "${hdds[@]}"
  mount -o remount,compress=zstd:1 "$pool"
  short_chunks
  live=$pool/kept fast=$pool/kept/fast
  btrfs -q subvolume create "$live"
  mkdir "$pool/old"
  for ((index = 0; index < ${OLD_FILES:-24}; index++)); do
    fallocate -l $((9 + index % 5 * 4))M "$pool/old/large$index"
    for part in a b c d; do fallocate -l $((200 + index * 190))K "$pool/old/medium$part$index"; done
  done
  perl -e 'for (1 .. $ARGV[1]) { open(F, ">", "$ARGV[0]/small$_"); syscall(285, fileno(F), 0, 0, 4096 * (1 + $_ * 7 % 32)) }' "$pool/old" $((${OLD_FILES:-24} * 180))
  workload sources "$fast/src" 8
  seq 3000000 >"$fast/text"
  random_file 3M "$fast/medium"
  fallocate -l 20M "$fast/large" && dd if=/dev/urandom of="$fast/large" bs=1M count=20 conv=notrunc status=none
  sync -f "$pool"
  find "$pool/old" -name '*[02468]' -delete
  btrfs -q subvolume snapshot -r "$live" "$pool/first"
  add_disks "${SSDS[@]:-ssd:32G}" ssd:32G
  remember_pool
  manage 'data: {fast: [kept/fast], settle_time: 1s}' 'mover: {allow_quotas: true}'
}

next_backup() {
  btrfs -q subvolume snapshot -r "$live" "$pool/next"
  btrfs -q send -p "$pool/first" "$pool/next" | wc -c
  btrfs -q subvolume delete "$pool/next"
}

# reread FILE: at random and past the page cache, until the test ends
reread() {
  in_background workload read "$1" 1 600 >/dev/null
  forget() { while dd if="$1" iflag=nocache count=0 status=none; do sleep 0.05; done; }
  in_background forget "$1"
}

@test "a fast folder moves past the gaps with no space added and no larger backup, also after a rollback, and back" {
  owners_pool
  used=$(disk_usage) before=$(identity "$fast")
  exits 0 tierd plan "$pool"
  says "$output" 'moves with its chunks'
  says "$output" 'of other data moves along'
  exits 0 tierd apply
  same "$(share_on '3 4' "$fast") $(share_on '3 4' "$pool/first")" '100.00 100.00'
  same "$(disk_usage) $(identity "$fast")" "$used $before"
  holds "$(next_backup) < 1000"
  writes_nothing tierd apply

  btrfs -q subvolume delete "$live" && btrfs -q subvolume snapshot "$pool/first" "$live"
  data=$(chunks DATA)
  exits 0 tierd apply
  same "$(chunks DATA) $(disk_usage)" "$data $used"

  manage
  exits 0 tierd demote "$fast"
  on_hdds "$fast" "$pool/first"
  same "$(disk_usage)" "$used"
  unharmed
}

@test "every profile whose copies fit" {
  for case in ${RELOCATION_PROFILES:-single:2 raid0:2 raid1c3:3 raid10:4 raid5:3 raid6:3}; do
    mapfile -t SSDS < <(yes ssd:32G | head -n $((${case#*:} - 1)))
    OLD_FILES=4 owners_pool "${case%:*}/raid1" hdd:256G hdd:256G hdd:256G hdd:256G
    ssds=$(seq -s ' ' 5 $((4 + ${case#*:}))) used=$(disk_usage)
    manage
    exits 0 tierd promote "$fast"
    on_ssds "$fast" "$pool/first" || fail "$case: $output"
    exits 0 tierd demote "$fast"
    same "$case $(share_on '1 2 3 4' "$fast") $(disk_usage)" "$case 100.00 $used"
    unharmed
    umount "$pool"
  done
}

@test "beside bees, under a quota limit, and for a read-only snapshot" {
  OLD_FILES=4 owners_pool
  random_file 2M "$fast/unshared"
  btrfs quota enable "$pool" && btrfs quota rescan -W "$pool" >/dev/null
  btrfs qgroup limit "$(($(<"$sysfs/qgroups/0_5/referenced") + (4 << 20)))" "$pool"
  cp /bin/sleep "$scratch/bees"
  in_background sh -c 'exec "$0" 600 <"$1"' "$scratch/bees" "$pool"
  manage 'data: {fast: [first/fast]}' 'mover: {allow_quotas: true}'
  exits 0 tierd apply
  on_ssds "$pool/first"
  exits 0 tierd promote "$fast/unshared"
  on_ssds "$fast/unshared"
  holds "$(tierd history "$pool" --json | jq '[.events[] | select(.kind == "promote")] | length') == 0"
}

@test "hot moves the chunks of snapshotted and compressed files, and adds no space and no backup" {
  owners_pool
  manage 'data: {hot: true}'
  used=$(disk_usage)
  start_daemon
  reread "$fast/large"
  reread "$fast/text"
  eventually 180 on_ssds "$fast/large" "$fast/text"
  on_hdds "$fast/medium"
  same "$(disk_usage)" "$used"
  holds "$(next_backup) < 1000"
}

@test "no move starts whose extents would end in the gaps, and named files are then copied" {
  owners_pool
  manage 'data: {small: true}' "mover: {min_free: $(($(free_gib) + 1))G}"
  data=$(chunks DATA)
  tierd apply || true
  same "$(chunks DATA)" "$data"
  says "$(tierd plan "$pool")" 'more gaps than tierd can hold'
  manage 'data: {fast: [kept/fast], budget: 200M}'
  says "$(tierd plan "$pool")" 'They are copied at a cost'
  exits 0 tierd apply
  on_ssds "$fast"
  on_hdds "$pool/first/fast/text"
}

@test "small files come before compressed bulk and slow data, a better chunk replaces the worst, and new writes still land" {
  make_pool raid1/raid1 hdd:256G hdd:256G
  mount -o remount,compress=zstd:1 "$pool"
  short_chunks
  btrfs -q balance start -d "$pool" # the first chunk is a long one
  mkdir -p "$pool"/kept/{dumps,logs}
  dump() { head -c "$1" /dev/urandom | base64 >"$2" && sync -f "$pool"; }
  dump 250M "$pool/kept/dumps/1"
  dump 480M "$pool/kept/logs/1"
  add_disks ssd:32G ssd:32G
  manage 'data: {small: true, slow: [kept/dumps], budget: 512M}'
  exits 0 tierd apply
  holds "$(share_on '3 4' "$pool/kept/logs") > 45 && $(share_on '3 4' "$pool/kept/dumps") < 5"

  # It goes to the gap that the logs have left on the HDDs, or to a new chunk there.
  manage 'data: {small: true, slow: [kept/dumps], budget: 256M}'
  exits 0 tierd apply
  workload tree "$pool/kept/src" 6000 && sync -f "$pool"
  holds "$(share_on '3 4' "$pool/kept/src") < 50"
  exits 0 tierd apply
  holds "$(share_on '3 4' "$pool/kept/src") > 90"
  data=$(chunks DATA)
  exits 0 tierd apply
  same "$(chunks DATA)" "$data"

  manage 'data: {small: true, slow: [kept/dumps], budget: 512M}'
  start_daemon
  for round in 1 2 3; do
    eventually 120 has_room_for_writes
    dump 100M "$pool/kept/logs/new$round"
    holds "$(share_on '3 4' "$pool/kept/logs/new$round") > 90 || $round == 3"
  done
  eventually 120 has_room_for_writes
  workload tree "$pool/kept/new" 500 && sync -f "$pool"
  on_ssds "$pool/kept/new"
  holds "$(share_on '3 4' "$pool/kept/src") > 90 && $(chunks DATA | grep -c ' 3:') == 2"
}

@test "overwrites in a fast image stay on the SSDs, with snapshots, compression and no-COW" {
  owners_pool
  touch "$fast/nocow" && chattr +C "$fast/nocow" && random_file 16M "$fast/nocow"
  scribble() { perl -e 'open(F, "+<", $ARGV[0]); for (1 .. 150) { sysseek(F, 16384 * int rand 1000, 0); syswrite(F, pack("N*", map { rand 256 } 1 .. 4096)); syscall(74, fileno(F)) }' "$1"; }
  scribble "$fast/text" && sync -f "$pool"
  start_daemon
  eventually 120 on_ssds "$fast"
  eventually 60 has_room_for_writes
  moved=$(bytes_moved)
  for round in 1 2 3; do
    btrfs -q subvolume snapshot -r "$live" "$pool/snapshot$round"
    for file in text large nocow; do scribble "$fast/$file"; done
    same "$(share_on '3 4' "$fast")" 100.00
  done
  eventually 60 has_room_for_writes
  same "$(bytes_moved)" "$moved"
}

@test "a kill or a failure at any step of a relocation loses nothing and leaves nothing" {
  OLD_FILES=4 owners_pool
  manage
  tierd apply >/dev/null
  used=$(data_used) count=0
  for fault in kill:fallocate:2 fail:fallocate:9 kill:resize:1 kill:resize:3 fail:resize:2 kill:balance:1 fail:balance:2 kill:fallocate:200; do
    IFS=: read -r kind calls step <<<"$fault"
    faulty "$kind" "$calls" "$step"
    "${faulty[@]}" promote "$fast" &>>"$scratch/log" || true
    holds "$(wc -l <"$scratch/calls") >= $step"
    exits 0 tierd restore "$pool"
    nothing_left_over
    same "$fault $(contents) $(data_used)" "$fault $contents_before $used"
    exits 0 tierd demote "$fast"
    btrfs -q balance start -dusage=0 "$pool"
  done
  exits 0 tierd promote "$fast"
  on_ssds "$fast"
  unharmed
}

@test "init turns on small and hot where they cost no redundancy, and says what it chose" {
  for case in 'raid1/raid1:Small and hot files go:true' 'raid1/raid1c3:would survive the loss of its SSDs:false' 'raid1c3/raid1:needs 3 SSDs:false'; do
    IFS=: read -r profiles words chosen <<<"$case"
    make_pool "$profiles" hdd:256G hdd:256G hdd:256G
    add_disks ssd:32G ssd:32G
    rm -rf "$config" "$scratch/etc/conf.d"
    exits 0 tierd init --write "$pool"
    says "$output" "$words"
    shows '.claims | [.small, .hot]' "[$chosen,$chosen]"
    umount "$pool"
  done
}
