# shellcheck shell=bash
# For tests of promoted files. Nothing here asks tierd where they are.
# shellcheck source=tests/lib/tierd.bash
source "${BASH_SOURCE[0]%/*}/tierd.bash"
# shellcheck source=tests/lib/contract.bash
source "${BASH_SOURCE[0]%/*}/contract.bash"

# random_file SIZE PATH
random_file() { mkdir -p "${2%/*}" && head -c "$1" /dev/urandom >"$2"; }

# some_files FOLDER: one of each size class, with odd tails
some_files() {
  local size
  for size in 5000 131073 1000001 9000000; do random_file $size "$1/sub/$size"; done
}

# fast_pool [PROFILES [MOUNT_OPTIONS]]: kept/fast and its neighbour kept/other on HDDs, with the metadata on SSDs 3 and 4
fast_pool() {
  make_pool "${1:-raid1/raid1}" hdd:256G hdd:256G
  [[ -z ${2:-} ]] || mount -o "remount,$2" "$pool"
  short_chunks
  fast=$pool/kept/fast other=$pool/kept/other
  some_files "$fast" && some_files "$other"
  sync -f "$pool"
  add_disks ssd:32G ssd:32G
  remember_pool
  manage 'data: {fast: [kept/fast], settle_time: 1s}'
}

# With less budget than a chunk, nothing can be relocated, and files move only as copies.
copies_only='budget: 200M'

on_ssds() { holds "$(share_on "${ssds:-3 4}" "$@") >= 99"; }
on_hdds() { same "$(share_on "${ssds:-3 4}" "$@")" 0.00; }

# All that must never change. A hole or a preallocated range shows as one that has no data.
identity() (
  cd "$pool" && set -- "${@#"$pool/"}"
  find "$@" -type f -printf '%p %i %s %n %m %U %A@ %T@ %C@\n' | sort
  find "$@" -type f -exec lsattr {} + | sort
  # shellcheck disable=SC2016
  find "$@" -type f -exec filefrag -eb1 {} + | tr '.:' '  ' | awk '
    /^File size of/ {file = $4; end = -1}
    $1 ~ /^[0-9]+$/ && !/unwritten/ {if ($2 != end) print file, "data from", $2, "after", end; end = $3 + 1}'
)

data_used() { btrfs filesystem sync "$pool" && cat "$sysfs/allocation/data/bytes_used"; }

# writes_nothing COMMAND...
writes_nothing() {
  local before
  btrfs -q subvolume sync "$pool" && sync -f "$pool"
  before=$(sectors_written)
  "$@" >/dev/null
  sync -f "$pool"
  same "$(sectors_written)" "$before"
}

# numbered_files FOLDER COUNT SIZE
numbered_files() {
  local index
  for ((index = 0; index < $2; index++)); do random_file "$3" "$1/$index"; done
  sync -f "$1"
}

# finish JOB: it must still be running, and must end well
finish() { kill "$1" || fail 'it had ended' || return; wait "$1"; }
