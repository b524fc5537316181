# shellcheck shell=bash
# Runs the commands of a page of the manual as they are written, with its names for the pool and the disks.
# shellcheck source=tests/lib/files.bash
source "${BASH_SOURCE[0]%/*}/files.bash"

sudo() { "$@"; }

systemctl() {
  case $* in
    'enable --now tierd') start_daemon ;;
    'reload tierd') tierd config check >/dev/null && kill -HUP "$daemon" ;;
    *" beesd@$uuid") ;;
    *) fail "a guide runs systemctl $*" ;;
  esac
}

# guide_pool DISK...: /dev/sda, /dev/sdb and so on are HDDs, and /dev/nvme0n1 and so on are SSDs. These form the pool.
guide_pool() {
  local name
  mkdir "$scratch/dev" && mount -t tmpfs dev "$scratch/dev"
  for name in sd{a..c} nvme{0..2}n1; do
    if [[ $name == sd* ]]; then new_disk hdd:256G; else new_disk ssd:64G; fi
    ln -s "$disk" "$scratch/dev/$name"
  done
  cp -a /dev/{loop*,null,zero,urandom,fd,std*} "$scratch/dev"
  mknod "$scratch/dev/btrfs-control" c 10 234
  mount --bind "$scratch/dev" /dev && covered+=(/dev)
  cover /srv && ln -s "$pool" /srv/pool

  disks=()
  for name; do disks+=("$(realpath "/dev/$name")"); done
  mkfs.btrfs -qfK -d raid1 -m raid1 "${disks[@]}" &>/dev/null
  mount_pool
  short_chunks
  some_files "$pool/kept" && random_file 3M "$pool/vm/image" && random_file 3M "$pool/backups/old"
  workload sources "$pool/home" 1
  sync -f "$pool"
  contents_before=$(contents)
  printf '%s\n' 'interval: 200ms' 'defaults: {mover: {start_delay: 0s, max_defer: 1s}}' >"$config"
}

# As the first guide leaves it.
migrated_pool() {
  guide_pool sda sdb
  btrfs device add -K /dev/nvme[01]n1 "$pool"
  disks+=("$(realpath /dev/nvme0n1)" "$(realpath /dev/nvme1n1)")
  { tierd init "$pool" --write && tierd apply; } >/dev/null
}

# follow_guide PAGE: each line of its sh blocks must succeed, and each yaml block becomes the pool's entry
follow_guide() {
  local line block='' entry=$scratch/etc/conf.d/$uuid.yaml
  while IFS= read -r -u 9 line; do
    if [[ $line == '```'* ]]; then
      block=${line#'```'}
      [[ $block != yaml ]] || : >"$entry"
    elif [[ $block == yaml ]]; then
      echo "$line" >>"$entry"
    elif [[ $block == sh && $line != *apt* && $line != *scripts/* ]]; then
      echo "# $line" >>"$scratch/log"
      eval "$line" &>>"$scratch/log" || fail "$1: failed: $line" || return
    fi
  done 9<"$1"
  same "$(contents)" "$contents_before"
}
