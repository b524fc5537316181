# shellcheck shell=bash
# Emulated disks under the host's own kernel, where the processor is not the limit.
# shellcheck source=tests/lib/guest.bash
source "${BASH_SOURCE[0]%/*}/guest.bash"

# use_emulated_disks MOST_MEMORY: every disk from here on is one, at full speed for now. They are kept in memory, or
# the host's disk would limit streaming.
use_emulated_disks() {
  image_folder=$scratch/images
  mkdir "$image_folder" "$scratch/view"
  mount -t tmpfs -o "size=$1,huge=always" images "$image_folder"
  disk-view "$image_folder" "$scratch/view" </dev/null &>/dev/null 3>&-
}

# A virtual machine is given memory only when it first touches it, which can be slower than an HDD.
touch_memory() { dd if=/dev/zero of="$image_folder/touched" bs=1M count="$1" status=none && rm "$image_folder/touched"; }

is_hdd() { [[ $(<"/sys/block/${1#/dev/}/queue/rotational") == 1 ]]; }

# The HDDs seek, and the SSDs are of the model in BENCH_SSD.
real_speed() {
  local id
  for id in "${!disks[@]}"; do
    if is_hdd "${disks[id]}"; then speed $((id + 1)) 7200rpm; else speed $((id + 1)) "${BENCH_SSD:-sata}"; fi
  done
}

# counted hdd|ssd FIELD: the sum of that field of their block statistics
counted() {
  local one class
  for one in "${disks[@]}"; do
    if is_hdd "$one"; then class=hdd; else class=ssd; fi
    [[ $class != "$1" ]] || cat "/sys/block/${one#/dev/}/stat"
  done | awk -v field="$2" '{all += $field} END {printf "%.0f\n", all}'
}

# Empties every cache of the pool, and leaves the programs' own alone. A daemon may have it open for a moment.
cool_pool() {
  full_speed
  eventually 120 umount "$pool"
  mount_pool "${pool_options:-}"
  real_speed
}

detach_pool() {
  full_speed
  eventually 120 umount "$pool"
  # The next pool may be a copy with the same UUID, and other members.
  btrfs device scan --forget "${loops[@]}"
  losetup --detach "${loops[@]}"
  loops=()
}

# save_pool NAME: its images are put aside, and load_pool makes a pool of copies of them
save_pool() {
  detach_pool
  mkdir "$image_folder/$1"
  mv "$image_folder"/disk? "$image_folder/$1"
}

# load_pool NAME hdd|ssd...
load_pool() {
  local class
  disks=()
  for class in "${@:2}"; do
    cp --sparse=always "$image_folder/$1/disk${#disks[@]}" "$image_folder"
    attach_disk "$class" "$image_folder/disk${#disks[@]}"
    disks+=("$disk")
  done
  mount_pool "${pool_options:-}"
}

drop_pool() { detach_pool && rm "$image_folder"/disk?; }

# aged_tree FOLDER COUNT: that many of Boost's headers, scattered between other files
aged_tree() { tree_files "$2" | workload age "$1" /usr/include/boost "$1-neighbours"; }
tree_files() { (cd /usr/include/boost && find . -type f | LC_ALL=C sort | sed -n "1,$1p"); }
