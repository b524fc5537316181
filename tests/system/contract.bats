#!/usr/bin/env bats
# Copying files costs no snapshot, no quota, no sharing and no space for good.
load ../lib/files

text_file() { seq 100000000 | head -c "$1" >"$2"; }
scribble() { for at in "${@:2}"; do dd if=/dev/urandom of="$1" bs=4K seek="$at" count=1 conv=notrunc status=none; done; }
skipped_for() { tierd "${@:2}" --dry-run --json | jq -e --arg code "$1" 'any(.filesystems[0].files.skipped[]; .code == $code)' >/dev/null; }

# clone_range FROM OFFSET LENGTH TO OFFSET: in MiB, by FICLONERANGE
clone_range() {
  perl -e '($from, $at, $length, $to, $there) = @ARGV; open(F, "<", $from) && sysopen(T, $to, 66) &&
    ioctl(T, 0x4020940d, $a = pack("qQQQ", fileno(F), $at << 20, $length << 20, $there << 20)) or die $!' "$@"
}

# live_pool [MOUNT_OPTIONS]: with the empty fast subvolume $live
live_pool() {
  fast_pool raid1/raid1 "${1:-}"
  live=$pool/live
  btrfs -q subvolume create "$live"
  manage "data: {fast: [live], settle_time: 1s, $copies_only}" 'mover: {allow_quotas: true}'
}

with_quotas() { btrfs quota enable "$pool" && btrfs quota rescan -W "$pool" >/dev/null; }

# reread FILE MIB: at random within its first so many MiB, until the test ends
reread() {
  local links index
  links=$(mktemp -dp "$scratch")
  truncate -s "$2M" "$pool/size$2"
  ln -s "$pool/size$2" "$links/0"
  for index in {1..9}; do ln -s "$1" "$links/$index"; done
  in_background file-user skewed "$links" 1 1 600 100 >/dev/null
}

@test "snapper loses no snapshot, whether its SPACE_LIMIT is a size or a share" {
  live_pool
  cover /etc/snapper/configs
  printf '%s\n' "SUBVOLUME=\"$live\"" 'FSTYPE="btrfs"' 'NUMBER_LIMIT="1-10"' 'NUMBER_MIN_AGE="0"' >/etc/snapper/configs/live
  snapper() { command snapper --no-dbus --config live "$@"; }
  btrfs -q subvolume create "$live/.snapshots"
  with_quotas
  snapper setup-quota
  numbered_files "$live/vm" 8 4M
  for _ in 1 2 3 4 5; do snapper create --cleanup-algorithm number; done
  sleep 1
  for limit in 27MiB 0.0001; do
    snapper set-config SPACE_LIMIT=$limit
    btrfs quota rescan -w "$pool"
    exits 3 tierd apply
    says "$output" "snapper's SPACE_LIMIT"
    exits 3 tierd promote "$live/vm"
    snapper cleanup number
    same "$(btrfs subvolume list -s "$pool" | wc -l)" 5
    holds "$(share_on '3 4' "$live/vm") == 37.5"
  done
  snapper set-config SPACE_LIMIT=1GiB
  exits 0 tierd apply
  on_ssds "$live/vm"
}

@test "no quota limit is passed or approached, of the subvolume or of a group above it" {
  live_pool compress=zstd
  with_quotas
  btrfs qgroup create 1/1 "$pool"
  group=0/$(btrfs inspect-internal rootid "$live")
  btrfs qgroup assign "$group" 1/1 "$pool"
  btrfs quota rescan -W "$pool"
  text_file 64M "$live/compressed"
  fallocate -l 32M "$live/image"
  dd if=/dev/urandom of="$live/image" bs=1M count=30 conv=notrunc status=none
  random_file 2M "$live/small"
  sync -f "$pool"
  used=$(<"$sysfs/qgroups/${group/\//_}/referenced")
  for limit in "$group:" 1/1: "$group:-e"; do
    # shellcheck disable=SC2086
    btrfs qgroup limit ${limit#*:} $((used + (32 << 20))) "${limit%:*}" "$pool"
    exits 3 tierd apply
    says "$output" 'would count against its quota limit'
    on_hdds "$live/compressed" "$live/image"
    on_ssds "$live/small"
    fallocate -l 28M "$live/more"
    rm "$live/more"
    # shellcheck disable=SC2086
    btrfs qgroup limit ${limit#*:} none "${limit%:*}" "$pool"
  done
  btrfs qgroup limit 1G "$live"
  exits 3 tierd apply
  holds "$(share_on '3 4' "$live/image") > 90"
  on_hdds "$live/compressed"
}

@test "simple quotas keep their charges" {
  live_pool
  # BTRFS_IOC_QUOTA_CTL, since Debian 12's btrfs-progs cannot ask for them.
  perl -e 'open(F, "<", $ARGV[0]) && ioctl(F, 0xc0109428, $a = pack("QQ", 4, 0)) or die $!' "$pool"
  same "$(<"$sysfs/qgroups/mode")" squota
  random_file 8M "$live/file"
  exits 3 tierd apply
  says "$output" 'simple quotas'
  exits 3 tierd promote "$live"
  holds "$(<"$sysfs/qgroups/0_$(btrfs inspect-internal rootid "$live")/referenced") >= 8 * 2^20"
  metadata_on 3 4
}

@test "reflinks that have drifted apart go on sharing, there and back, also after a balance" {
  live_pool
  random_file 24M "$live/0"
  RANDOM=1
  for copy in 1 2 3; do
    cp --reflink=always "$live/$((copy - 1))" "$live/$copy"
    # shellcheck disable=SC2046
    scribble "$live/$((copy - 1))" $(for _ in {1..30}; do echo $((RANDOM % 6144)); done)
    sync -f "$pool"
  done
  # The same data twice in one file, and further on in another subvolume.
  btrfs -q subvolume create "$live/nested"
  for at in 1 4; do clone_range "$live/3" 2 3 "$live/nested/twice" $at; done
  btrfs -q balance start -d "$pool"
  used=$(disk_usage) sums=$(cksum "$live"/[0-3] "$live/nested/twice")
  holds "$(tierd plan "$pool" --json | jq '.filesystems[0].files.write_bytes') <= $(disk_usage "$live")"
  exits 0 tierd apply
  on_ssds "$live"
  holds "$(disk_usage) <= $used"
  manage
  exits 0 tierd demote "$live"
  on_hdds "$live"
  holds "$(disk_usage) <= $used"
  same "$(cksum "$live"/[0-3] "$live/nested/twice")" "$sums"
}

@test "a file stays whose reflink is not to move, and one that only snapshots share moves" {
  live_pool
  random_file 4M "$live/image"
  random_file 4M "$live/own"
  btrfs -q subvolume snapshot "$live" "$pool/writable"
  cp --reflink=always "$live/image" "$other/clone"
  exits 3 tierd apply
  says "$output" "skipped $live/image: it shares its data with a file that is not to move"
  on_hdds "$live/image" "$pool/writable"
  on_ssds "$live/own"
  btrfs -q subvolume delete "$pool/writable"
  exits 0 tierd promote "$live/image" "$other/clone"
  on_ssds "$live/image" "$other/clone"
  exits 3 tierd demote "$other/clone"
}

@test "hot makes no second copy of shared or compressed data, and says how much it leaves" {
  fast_pool raid1/raid1 compress=zstd
  random_file 4M "$pool/image"
  for copy in {1..8}; do cp --reflink=always "$pool/image" "$pool/clone$copy"; done
  btrfs -q subvolume create "$pool/live"
  random_file 4M "$pool/live/snapshotted"
  btrfs -q subvolume snapshot -r "$pool/live" "$pool/snapshot"
  base64 /dev/urandom | head -c 8M >"$pool/text"
  random_file 4M "$pool/live/free"
  manage "data: {hot: true, $copies_only}"
  used=$(sync -f "$pool" && disk_usage)
  start_daemon
  for file in clone5 live/snapshotted text live/free; do reread "$pool/$file" 4; done
  # A direct read of compressed data goes through the page cache.
  forget_text() { while dd if="$pool/text" iflag=nocache count=0 status=none; do sleep 0.05; done; }
  in_background forget_text
  eventually 120 on_ssds "$pool/live/free"
  leaves_them() { holds "$(shown .claims.hot_left_bytes) > 8 * 2^20"; }
  eventually 120 leaves_them
  says "$(tierd status "$pool")" 'of hot data stays on the HDDs'
  on_hdds "$pool"/{image,clone*,text,live/snapshotted}
  same "$(disk_usage)" "$used"
}

@test "no old extent stays pinned by a preallocated rest, by the end of the budget, or by a kill" {
  live_pool
  fallocate -l 32M "$live/image"
  dd if=/dev/urandom of="$live/image" bs=1M count=27 conv=notrunc status=none
  touch "$live/log"
  fallocate -n -l 8M "$live/log"
  head -c 2M /dev/urandom >>"$live/log"
  sync -f "$pool"
  used=$(disk_usage) before=$(identity "$live")
  exits 3 tierd apply
  skipped_for preallocated apply
  holds "$(share_on '3 4' "$live/image") > 84"
  same "$(disk_usage) $(identity "$live")" "$used $before"
  manage
  exits 0 tierd demote "$live"
  same "$(disk_usage) $(identity "$live")" "$used $before"

  rm "$live"/*
  random_file 40M "$live/cut"
  used=$(sync -f "$pool" && disk_usage)
  manage 'data: {budget: 10M}'
  exits 3 tierd promote "$live"
  same "$(share_on '3 4' "$live") $(disk_usage)" "25.00 $used"

  manage
  rm "$live/cut"
  random_file 40M "$live/killed"
  faulty kill dedupe 3
  "${faulty[@]}" promote "$live" || true
  holds "$(sync -f "$pool" && disk_usage) > $used"
  exits 0 tierd demote "$live"
  same "$(disk_usage)" "$used"
}

@test "the hot half of an extent moves alone, and takes no space twice" {
  fast_pool
  fallocate -l 128M "$pool/image"
  dd if=/dev/urandom of="$pool/image" bs=1M count=128 conv=notrunc status=none
  used=$(sync -f "$pool" && disk_usage)
  manage 'data: {hot: true}'
  start_daemon
  reread "$pool/image" 64
  is_half_promoted() { same "$(share_on '3 4' "$pool/image") $(disk_usage)" "50.00 $used"; }
  eventually 120 is_half_promoted
}

@test "a file without checksums stays if its mirrors differ" {
  for profile in raid1 raid10 dup; do
    fast_pool "$profile/raid1"
    manage 'devices: {3: prefer-metadata, 4: prefer-metadata}' 'data: {fast: [plain]}'
    mkdir "$pool/plain"
    chattr +C "$pool/plain"
    random_file 3M "$pool/plain/good"
    { head -c 1M /dev/urandom && printf 'the marked sector' && head -c 1M /dev/urandom; } >"$pool/plain/bad"
    sync -f "$pool"
    blockdev --flushbufs "${disks[@]}"
    read -r device at < <(mirror_of "$pool/plain/bad" $((1 << 20)))
    same "$(dd if="$device" bs=1 skip="$at" count=10 status=none)" 'the marked'
    dd if=/dev/zero of="$(losetup -nO BACK-FILE "$device")" bs=4K seek=$((at / 4096)) count=1 conv=notrunc status=none
    exits 3 tierd apply
    says "$output" "skipped $pool/plain/bad: it has no checksums and its mirrors differ"
    on_ssds "$pool/plain/good"
    on_hdds "$pool/plain/bad"
    [[ $profile != raid1 ]] || {
      exits 3 tierd drain 1 "$pool"
      says "$output" 'its mirrors differ'
      same "$(share_on '1 2' "$pool/plain/bad")" 100.00
    }
    umount "$pool"
  done
}

# mirror_of FILE OFFSET: the device and the offset of the last copy
mirror_of() {
  local address id at
  address=$(filefrag -eb1 "$1" | tr '.:' '  ' | awk -v at="$2" '$1 ~ /^[0-9]+$/ && $2 <= at && at <= $3 {printf "%.0f", $4 + at - $2}')
  # Two HDDs hold each chunk whole, even as raid10.
  read -r id at < <(chunks DATA | tr : ' ' | awk -v at="$address" '$1 <= at + 0 {id = $(NF - 1); to = $NF + at - $1} END {printf "%d %.0f\n", id, to}')
  echo "${disks[id - 1]} $at"
}

@test "compressed data is counted as it lies, and comes back as small as it was" {
  live_pool compress=zstd
  { head -c 1M /dev/urandom && seq 100000000 | head -c 15M; } >"$live/text"
  cp --reflink=always "$live/text" "$live/clone"
  btrfs -q subvolume snapshot -r "$live" "$pool/snapshot"
  packed=$(disk_usage "$live")
  same "$(tierd plan "$pool" --json | jq -c '.filesystems[0].files | [.write_bytes, .snapshot_held_bytes, .unpacked_bytes]')" \
    "[$((16 << 20)),$packed,$(((16 << 20) - packed))]"
  exits 0 tierd apply
  on_ssds "$live"
  manage
  btrfs -q subvolume delete "$pool/snapshot"
  exits 0 tierd demote "$live"
  holds "$(disk_usage "$live") <= $packed"

  mount -o remount,compress=no "$pool"
  manage "data: {$copies_only}"
  exits 3 tierd promote "$live"
  says "$output" 'nothing would compress it again'
  holds "$(disk_usage "$live") <= $packed"
}

@test "promote misses no file that is being renamed, and fails if it leaves one" {
  fast_pool
  manage "data: {$copies_only}"
  for folder in a b; do numbered_files "$pool/busy/$folder" 150 8K; done
  shuffle() { perl -e 'chdir shift; while (1) { for (0 .. 149) { rename "a/$_", "b/x$_" or rename "b/x$_", "a/$_" } }' "$1"; }
  in_background shuffle "$pool/busy"
  exits 0 tierd promote "$pool/busy"
  kill_with_children "$job"
  same "$(share_on '3 4' "$pool/busy")" 100.00
  random_file 1M "$pool/locked/only"
  chattr +i "$pool/locked/only"
  exits 3 tierd promote "$pool/locked"
}

@test "the first commands converge a compressed and snapshotted pool with small, fast and hot on" {
  make_pool raid1/raid1 hdd:256G hdd:256G
  mount -o remount,compress=zstd "$pool"
  short_chunks
  btrfs -q subvolume create "$pool/live"
  for round in 1 2 3; do
    workload sources "$pool/live/src$round" 2
    some_files "$pool/live/vm/$round"
    text_file 8M "$pool/live/vm/$round/log"
    btrfs -q subvolume snapshot -r "$pool/live" "$pool/snapshot$round"
  done
  exits 0 tierd plan "$pool" --add ssd:500G,ssd:500G
  add_disks ssd:64G ssd:64G
  manage 'data: {small: true, fast: [live/vm], hot: true}'
  exits 0 tierd apply "$pool"
  start_daemon
  eventually 60 shows .placement.state converged
  exits 0 tierd check "$pool"
  metadata_on 3 4
  on_ssds "$pool/live"
  on_ssds "$pool"/snapshot3/vm/*/log
}
