# shellcheck shell=bash
# Pools on emulated disks, whose speed can change. They are those of a virtual machine, unless seeking.bash makes them.
# shellcheck source=tests/lib/tierd.bash
source "${BASH_SOURCE[0]%/*}/tierd.bash"

# A speed is a model of disks/timing.hpp, or one of these fixed delays, with which tests of health need no real data:
# the read and write time in microseconds, and the queue slots.
declare -gA speeds=([instant]='0 0 32' [ssd]='500 100 32' [hdd]='8000 8000 2' [sick]='80000 8000 2' [stalled]='-1 -1 2'
  [unreadable]='-2 0 32')

# speed DEVID SPEED
speed() { echo "${speeds[$2]:-$2}" >"${images[${disks[$1 - 1]}]:-/mnt/${disks[$1 - 1]#/dev/}}.speed"; }

# The speeds of devids 1, 2, ...
set_speeds() {
  local id
  for ((id = 1; id <= $#; id++)); do speed $id "${!id}"; done
}

full_speed() {
  local file
  for file in /mnt/vd?.speed "$scratch"/images/*.speed; do [[ ! -e $file ]] || echo "${speeds[instant]}" >"$file"; done
}

# next_emulated_disk hdd|ssd: sets $disk
next_emulated_disk() {
  local all=(/dev/vd{a..f})
  disk=${all[${#disks[@]}]}
  disks+=("$disk")
  if [[ $1 == ssd ]]; then echo 0; else echo 1; fi >"/sys/block/${disk#/dev/}/queue/rotational"
  echo none >"/sys/block/${disk#/dev/}/queue/scheduler"
}

# emulated_pool DATA_PROFILE/METADATA_PROFILE hdd|ssd...: of 256 GiB disks, at full speed for now
emulated_pool() {
  local class
  disks=()
  for class in "${@:2}"; do next_emulated_disk "$class"; done
  mkfs.btrfs -qfK -d "${1%/*}" -m "${1#*/}" "${disks[@]}" &>/dev/null
  mount_pool nodiscard
}

# add_emulated hdd|ssd:SIZE...
add_emulated() {
  local spec
  for spec; do
    next_emulated_disk "${spec%:*}"
    btrfs device add -Kf "$disk" "$pool" 2>/dev/null
    btrfs -q filesystem resize "${#disks[@]}:${spec#*:}" "$pool"
  done
}

reads_done() { awk '{print $1}' "/sys/block/${disks[$1 - 1]#/dev/}/stat"; }
# reads_on COUNT: the sum for the first so many disks
reads_on() { requests | awk -v last="$1" 'NR <= last {all += $1} END {print all}'; }
read_counters() { awk '{print $1, $4}' "/sys/block/${disks[$1 - 1]#/dev/}/stat"; }

# read_slowly DEVID MILLISECONDS EARLIER_READ_COUNTERS: it has been read since, at no less than this mean latency
read_slowly() {
  local reads time
  read -r reads time < <(read_counters "$1")
  holds "$reads > ${3% *} && $time - ${3#* } >= $2 * ($reads - ${3% *})"
}

all_read_counters() { for id in "${!disks[@]}"; do read_counters $((id + 1)); done; }

# read_at_speeds EARLIER_ALL_READ_COUNTERS SPEED...: every disk that has had 20 reads since was as slow as it should be
read_at_speeds() {
  local id earlier speed
  mapfile -t earlier <<<"$1"
  shift
  for ((id = 1; id <= $#; id++)); do
    speed=${speeds[${!id}]}
    (($(reads_done $id) < ${earlier[id - 1]% *} + 20)) || read_slowly $id "0.9 * ${speed%% *} / 1000" "${earlier[id - 1]}"
  done
}

drop_caches() { sync && echo 3 >/proc/sys/vm/drop_caches; }

# Seconds since boot, or since the given such time.
clock() {
  local now
  read -r now _ </proc/uptime
  if (($#)); then awk "BEGIN {print $now - $1}"; else echo "$now"; fi
}

# Until the kernel opens a new chunk, so that no older one has a gap of 20 MiB.
fill_data_chunks() {
  local total=$sysfs/allocation/data/total_bytes before
  before=$(<"$total")
  fallocate -l 768M "$(mktemp -p "$pool")"
  while (($(<"$total") == before)); do fallocate -l 19M "$(mktemp -p "$pool")"; done
}

# readable_pool PROFILES SPEED...: with $pool/file spread over several chunks, and every disk's class in the config
readable_pool() {
  local class classes=() listed='' piece
  for class in "${@:2}"; do
    classes+=("${class/sick/hdd}")
    listed+="${#classes[@]}: {class: ${classes[-1]}, role: prefer-data}, "
  done
  emulated_pool "$1" "${classes[@]}"
  # The first chunks even out what mkfs left uneven; after them the mirrors take turns.
  ((${#classes[@]} <= 2)) || for _ in 1 2; do fill_data_chunks; done
  for ((piece = 0; piece < ${#classes[@]}; piece++)); do
    ((${#classes[@]} <= 2)) || fill_data_chunks
    dd if=/dev/zero of="$pool/file" bs=20M count=1 seek="$piece" conv=notrunc,fsync status=none
  done
  sync
  set_speeds "${@:2}"
  devices="devices: {$listed}"
  INTERVAL=1s manage "$devices" 'placement: off'
}

# readers COUNT: until the test ends
readers() { in_background workload read "$pool/file" "$1" 3600 >/dev/null; }

policy() { [[ $(<"$sysfs/read_policy") =~ \[(.*)\] ]] && echo "${BASH_REMATCH[1]}"; }
policy_is() { [[ $(<"$sysfs/read_policy") == *"[$1]"* ]] || fail "expected $1 in: $(<"$sysfs/read_policy")"; }

# share_of_reads DEVID: in percent, over two seconds, between devids 1 and 2
share_of_reads() {
  local own all
  own=$(reads_done "$1") all=$(($(reads_done 1) + $(reads_done 2)))
  sleep 2
  echo $((100 * ($(reads_done "$1") - own) / ($(reads_done 1) + $(reads_done 2) - all)))
}

hints() { cat "$sysfs"/devinfo/*/type | sed 's/0x0*\(.\)/\1/' | paste -sd ' '; }
hints_are() { same "$(hints)" "$*"; }
hints_written() { dmesg | grep -c 'hint of devid' || true; }

# On the stand-in: hints that it does not know, and a record that they are not honoured, make tierd steer by itself.
do_without_hints() {
  echo 6 | tee "$sysfs"/devinfo/*/type >/dev/null
  tierd resume >/dev/null
  sqlite3 "$scratch/state/tierd.db" "REPLACE INTO facts VALUES ('$uuid', 'hints-not-honoured', '$(uname -rv)')"
}
