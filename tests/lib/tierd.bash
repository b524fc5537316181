# shellcheck shell=bash
# What every test file loads: runs tierd with a config, state and runtime folder of the test's own.
# shellcheck source=tests/lib/pool.bash
source "${BASH_SOURCE[0]%/*}/pool.bash"
# shellcheck source=tests/lib/judge.bash
source "${BASH_SOURCE[0]%/*}/judge.bash"
PATH=${TIERD_BUILD:?}:$PATH
export DBUS_SYSTEM_BUS_ADDRESS=unix:path=/nonexistent

setup() {
  open_scratch
  mkdir "$scratch/etc"
  config=$scratch/etc/tierd.yaml
  : >"$config"
  export ASAN_OPTIONS=log_path=$scratch/sanitizer:verify_asan_link_order=0 UBSAN_OPTIONS=log_path=$scratch/sanitizer
  export TSAN_OPTIONS=log_path=$scratch/sanitizer
  tierd=("$TIERD_BUILD/tierd" --config "$config" --state-dir "$scratch/state" --runtime-dir "$scratch/run")
}

teardown() {
  local findings
  ! declare -F full_speed >/dev/null || full_speed
  if [[ -z ${BATS_TEST_COMPLETED:-} ]]; then
    tail -n 40 "$scratch/log" 2>/dev/null || true
    dmesg --level=crit,err | tail -n 5 || true
  fi
  findings=$(grep -shA 30 -E 'ERROR: |runtime error|ThreadSanitizer' "$scratch"/sanitizer.* || true)
  ! declare -F check_contract >/dev/null || findings+=$(check_contract)
  close_scratch
  same "$findings" ''
}

tierd() { "${tierd[@]}" "$@"; }

# From here on, tierd is the installed command.
use_installed() {
  cmake --install "$TIERD_BUILD" --component programs --prefix "$scratch/usr" >/dev/null
  tierd[0]=$scratch/usr/bin/tierd
}

# exits CODE COMMAND...: sets $output
exits() {
  local code=0
  output=$("${@:2}" 2>&1) || code=$?
  ((code == $1)) || fail "exit $code, not $1, from ${*:2}: $output"
}

# manage [LINE...]: lists the pool in the config, with these further lines in its entry
manage() {
  printf '%s\n' "interval: ${INTERVAL:-200ms}" 'defaults: {mover: {start_delay: 0s, duty_cycle: 100%, max_defer: 1s}}' \
    'filesystems:' "  - match: $pool" "${@/#/    }" >"$config"
}

start_daemon() {
  ! declare -F before_daemon >/dev/null || before_daemon
  in_background "${tierd[@]}" run "$@" &>>"$scratch/log"
  daemon=$job
  has_started_or_ended() { [[ -S $scratch/run/control || ! -e /proc/$daemon ]]; }
  eventually 60 has_started_or_ended
  test -S "$scratch/run/control"
}

# Sets $logind. It announces a suspend once $scratch/sleep exists, and ends when nobody delays that.
start_logind() {
  export DBUS_SYSTEM_BUS_ADDRESS=unix:path=$scratch/bus
  in_background dbus-daemon --session --nofork --address "$DBUS_SYSTEM_BUS_ADDRESS"
  eventually 30 test -S "$scratch/bus"
  in_background fake-logind "$scratch/sleep" >>"$scratch/log"
  logind=$job
  eventually 30 logged 'logind is ready'
}

stop_daemon() { kill -TERM "$daemon" && wait "$daemon"; }
logged() { grep -qF -- "$1" "$scratch/log"; }
times_logged() { grep -cF -- "$1" "$scratch/log" || true; }

# shown JQ_PATH: from the pool's entry in `status --json`
shown() { tierd status "$pool" --json | jq -cr ".filesystems[0]$1"; }
is_at_rest() { [[ $(shown .placement.state) != @(pending|moving) ]]; }
shows() { same "$(shown "$1")" "$2"; }

# The daemon looks at a pool that is written to every two seconds, and then holds any new gaps.
has_room_for_writes() {
  local generation ready='| [.placement.state, .claims.write_room_ready_bytes > 0]' before
  sync -f "$pool"
  generation=$(<"$sysfs/generation") before=$(shown "$ready")
  sleep 2.5
  sync -f "$pool"
  same "$before $(shown "$ready") $(<"$sysfs/generation")" "[\"converged\",true] [\"converged\",true] $generation"
}

# has_seen_landing EARLIER_PROMOTED_TODAY_BYTES MIB: where a survey is slow, the daemon leaves many seconds between two
has_seen_landing() { holds "$(shown .claims.promoted_today_bytes) > $1 + $2 * 2^20"; }

# faulty FAULT CALLS N: sets the words of a tierd command whose Nth such call goes wrong; see tools/faults.cpp
faulty() {
  : >"$scratch/calls"
  faulty=(env "LD_PRELOAD=$TIERD_BUILD/faults.so" "FAULT=$1" "FAULT_CALLS=$2"
    "FAULT_AT=$3" "FAULT_LOG=$scratch/calls" "${tierd[@]}")
}

# at_time WHEN COMMAND...: with the wall clock set to a time as `date -d` reads it
at_time() { env "LD_PRELOAD=$TIERD_BUILD/faults.so" "FAULT_CLOCK=$(($(date -d "$1" +%s) - EPOCHSECONDS))" "${@:2}"; }

# Starts a tierd command, and returns once it has raised its fences and is about to balance.
hold_mid_move() {
  faulty hang balance 1
  in_background "${faulty[@]}" "$@" &>>"$scratch/log"
  eventually 60 test -s "$scratch/calls"
  is_fenced
}

# The seconds for which devices were shrunk, from the kernel's log of the resizes since DMESG_LINES.
# fenced_seconds DMESG_LINES
fenced_seconds() {
  dmesg | tail -n "+$(($1 + 1))" | tr -d '[]' | awk '
    /resizing devid/ {began = $1}
    /resize device/ && $NF + 0 < $(NF - 2) + 0 && !shrunk++ {since = began}
    /resize device/ && $NF + 0 > $(NF - 2) + 0 && !--shrunk {total += $1 - since}
    END {print total + 0}'
}

# Two HDDs in use, and two SSDs just added as devids 3 and 4.
common_pool() {
  make_pool raid1/raid1 hdd:4T hdd:4T
  fill_pool "$@"
  add_disks ssd:128G ssd:128G
  remember_pool
}

# Makes data chunks of 256 MiB until the next mount, so that little data fills several.
short_chunks() { echo 256M >"$sysfs/allocation/data/chunk_size"; }

# add_sources MIB: small files in kept/src, between medium and large ones in kept/big
add_sources() {
  mkdir -p "$pool/kept/big"
  head -c 20M /dev/urandom >"$pool/kept/big/large"
  workload sources "$pool/kept/src" "$1"
  head -c 1M /dev/urandom >"$pool/kept/big/medium"
  btrfs filesystem sync "$pool"
}

# small_pool MIB [PROFILES [MOUNT_OPTIONS]]: as common_pool, with that much in small files, and `small` on
small_pool() {
  make_pool "${2:-raid1/raid1}" hdd:1T hdd:1T
  [[ -z ${3:-} ]] || mount -o "remount,$3" "$pool"
  short_chunks
  add_sources "$1"
  add_disks ssd:64G ssd:64G
  remember_pool
  manage 'data: {small: true}'
}

# small_files_on DEVID...
small_files_on() {
  holds "$(share_on "$*" "$pool/kept/src") >= 99" && same "$(share_on "$*" "$pool/kept/big")" 0.00
}

# By tierd's own count, since the device counters cannot tell its writes from a writer's.
bytes_moved() { tierd history "$pool" --json | jq '[.events[] | select(.kind == "move") | .numbers.bytes] | add // 0'; }

# part_filled_pool GLOB: 20 or more metadata chunks of 256 MiB, of whose numbered files those that match are kept
part_filled_pool() {
  local batch
  make_pool raid1/raid1 hdd:256G hdd:256G
  mount -o remount,discard=sync "$pool"
  echo 256M >"$sysfs/allocation/metadata/chunk_size"
  scatter_metadata
  for ((batch = 0; $(chunks METADATA | wc -l) < 21; batch++)); do workload metadata "$pool/$batch" 250; done
  find "$pool" -type f ! -name "$1" -delete
  sync -f "$pool"
  holds "$(chunks METADATA | wc -l) >= 20"
}

# Six large HDDs with 520 MiB of metadata, and two SSDs just added. Their files lie on a btrfs, which allows such sizes.
huge_pool() {
  local size
  new_disk ssd:8G
  mkfs.btrfs -qK "$disk" &>/dev/null
  mkdir "$scratch/huge" && mount -o nodatacow "$disk" "$scratch/huge"
  disks=()
  for size in 16T 16T 18T 18T 20T 20T; do new_disk "hdd:$size" "$scratch/huge" && disks+=("$disk"); done
  mkfs.btrfs -qfK -d raid1 -m raid1 "${disks[@]}" &>/dev/null
  mount_pool
  workload metadata "$pool/much" 520
  add_disks ssd:500G ssd:500G
}

# As someone's maintenance job does. The metadata lands on the roomiest devices.
scatter_metadata() { btrfs balance start --enqueue -m "$pool" >/dev/null; }

# in_turns WORD...: prints them once for each round of a benchmark, reversed in every other round
in_turns() {
  local round
  for ((round = 0; round < ${BENCH_REPEATS:-3}; round++)); do
    if ((round % 2)); then printf '%s\n' "$@" | tac; else printf '%s\n' "$@"; fi
  done
}

# Prints the seconds that a command takes.
timed() {
  local began=$EPOCHREALTIME
  "$@" >/dev/null
  awk "BEGIN {print $EPOCHREALTIME - $began}"
}
