# shellcheck shell=bash
# Throwaway pools on sparse loop files.

open_scratch() {
  scratch=$(mktemp -d "${TIERD_SCRATCH:-/var/tmp}/tierd-test.XXXXXX")
  chmod 755 "$scratch"
  pool=$scratch/pool image_folder=$scratch
  declare -gA images=()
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
    umount "$target" 2>/dev/null || { btrfs balance cancel "$target" &>/dev/null || true; umount --lazy "$target"; }
  done
  [[ -z ${uuid:-} ]] || rm -f "/run/tierd-locks/$uuid".* "/run/btrfs-maintenance-running.$uuid"
  ((${#loops[@]} == 0)) || losetup --detach "${loops[@]}"
  rm -rf --one-file-system "$scratch"
}

# The ids of a process and of all below it.
family_of() {
  local child
  echo "$1"
  for child in $(ps -o pid= --ppid "$1"); do family_of "$child"; done
}

# All are first stopped at once, since a guard acts as soon as it sees its parent stop or die.
kill_with_children() {
  local family member
  [[ $(ps -o ppid= -p "$1") -eq $BASHPID ]] || return 0
  mapfile -t family < <(family_of "$1")
  kill -STOP "${family[@]}" 2>/dev/null || true
  mapfile -t family < <(family_of "$1")
  kill -KILL "${family[@]}" 2>/dev/null || true
  wait "$1" 2>/dev/null || true
  for member in "${family[@]}"; do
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
  local file=${2:-$image_folder}/disk${#loops[@]}
  truncate -s "${1#*:}" "$file"
  attach_disk "${1%:*}" "$file"
}

# attach_disk hdd|ssd FILE: sets $disk
attach_disk() {
  if [[ $2 == "$scratch"/images/* ]]; then
    disk=$(losetup --direct-io=on --sector-size 4096 --find --show "$scratch/view/${2##*/}")
  else
    disk=$(losetup --find --show "$2")
  fi
  loops+=("$disk") images[$disk]=$2
  if [[ $1 == hdd ]]; then echo 1; else echo 0; fi >"/sys/block/${disk#/dev/}/queue/rotational"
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
