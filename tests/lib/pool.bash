# shellcheck shell=bash
# Throwaway pools on sparse loop files.

open_scratch() {
  scratch=$(mktemp -d "${TIERD_SCRATCH:-/var/tmp}/tierd-test.XXXXXX")
  chmod 755 "$scratch"
  pool=$scratch/pool
  disks=() loops=() started=() covered=()
  mkdir "$pool"
  if (($(df --output=avail -BG "$scratch" | tr -dc 0-9) < 5)); then
    echo "$scratch needs 5 GiB free" >&2 && return 1
  fi
}

close_scratch() {
  local pid target
  for pid in "${started[@]}"; do kill_with_children "$pid"; done
  ((${#covered[@]} == 0)) || umount "${covered[@]}"
  swapoff "$pool/swap" 2>/dev/null || true
  findmnt -rno TARGET | { grep "^$scratch/" || true; } | sort -r | while read -r target; do
    target=$(printf '%b' "$target")
    umount "$target" 2>/dev/null || { btrfs balance cancel "$target" &>/dev/null; umount --lazy "$target"; }
  done
  [[ -z ${uuid:-} ]] || rm -f "/run/tierd-locks/$uuid".* "/run/btrfs-maintenance-running.$uuid"
  ((${#loops[@]} == 0)) || losetup --detach "${loops[@]}"
  rm -rf --one-file-system "$scratch"
}

# Stops a process and all below it, from the top down, and prints their ids.
stop_family() {
  local child
  kill -STOP "$1" 2>/dev/null || return 0
  echo "$1"
  for child in $(ps -o pid= --ppid "$1"); do stop_family "$child"; done
}

# Stopped first, so that no process sees another die.
kill_with_children() {
  local member family
  [[ $(ps -o ppid= -p "$1") -eq $BASHPID ]] || return 0
  family=$(stop_family "$1")
  for member in $family; do kill -KILL "$member" 2>/dev/null || true; done
  wait "$1" 2>/dev/null || true
  for member in $family; do
    while [[ $(ps -o state= -p "$member") == [^Z] ]]; do sleep 0.05; done
  done
}

# in_background COMMAND...: sets $job, and ends it with the test
in_background() {
  "$@" 3>&- &
  job=$!
  started+=("$job")
}

# cover FOLDER: hides what the machine has there, until the test ends
cover() { mount -t tmpfs cover "$1" && covered+=("$1"); }

# new_disk hdd|ssd:SIZE [FOLDER]: sets $disk
new_disk() {
  local file=${2:-$scratch}/disk${#loops[@]}
  truncate -s "${1#*:}" "$file"
  disk=$(losetup --find --show "$file")
  loops+=("$disk")
  if [[ $1 == hdd:* ]]; then echo 1; else echo 0; fi >"/sys/block/${disk#/dev/}/queue/rotational"
}

# make_pool DATA_PROFILE/METADATA_PROFILE DISK...
make_pool() {
  local profiles=$1 spec options
  shift
  disks=()
  for spec; do new_disk "$spec" && disks+=("$disk"); done
  read -ra options <<<"${MKFS_OPTIONS:-}"
  mkfs.btrfs -qfK -d "${profiles%/*}" -m "${profiles#*/}" "${options[@]}" "${disks[@]}" &>"$scratch/mkfs" ||
    { cat "$scratch/mkfs" && false; }
  mount_pool
}

# mount_pool [OPTIONS]
mount_pool() {
  mount -t btrfs -o "$(printf 'device=%s,' "${disks[@]}")noatime${1:+,$1}" "${disks[0]}" "$pool"
  uuid=$(btrfs filesystem show "$pool" | sed -n 's/.*uuid: //p')
  sysfs=/sys/fs/btrfs/$uuid
}

add_disks() {
  local spec
  for spec; do
    new_disk "$spec"
    btrfs device add -Kf "$disk" "$pool"
    disks+=("$disk")
  done
}
