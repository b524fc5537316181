# shellcheck shell=bash
# For scripts in a virtual machine: other people's exclusive operations, and writers that must never fail.
# shellcheck source=tests/lib/guest.bash
source "${BASH_SOURCE[0]%/*}/guest.bash"

# Three HDDs and two small SSDs, with a disk to spare. The last HDD is the one to be removed.
rival_pool() {
  emulated_pool raid1/raid1 hdd hdd hdd
  workload metadata "$pool/kept" 2
  add_emulated ssd:12G ssd:12G
  next_emulated_disk hdd
  spare=$disk
  unset 'disks[5]'
}

# What raid1 can make of the unallocated space. `df` is wrong while a device is being removed.
pairable_gib() {
  btrfs filesystem show --raw "$pool" | awk '$1 == "devid" && $4 > $6 {all += $4 - $6; if ($4 - $6 > most) most = $4 - $6}
    END {print int((all - most < all / 2 ? all - most : all / 2) / 2^30)}'
}

add_metadata_for_ever() {
  while [[ ! -e $scratch/enough ]]; do
    workload leaves "$pool/leaves" 20
    sleep 0.3
  done
}

start_writers() {
  rm -f "$scratch/enough"
  in_background workload churn "$pool/small" 600 50
  data_writer=$job
  in_background add_metadata_for_ever
  metadata_writer=$job
}

# rival balance|remove|replace [OPTION]
rival() {
  case $1 in
    balance) btrfs balance start "${@:2}" -m "$pool" ;;
    remove) btrfs device remove "${@:2}" "${disks[2]}" "$pool" ;;
    replace) btrfs replace start "${@:2}" -BfK 1 "$spare" "$pool" ;;
  esac
}

# Starts one that lasts until end_slow_rival, and returns once it holds the filesystem.
slow_rival() {
  if [[ $1 == replace ]]; then
    echo 65536 | tee "$sysfs"/devinfo/*/scrub_speed_max >/dev/null
  else
    set_speeds '0 120000 1' '0 120000 1' '0 120000 1'
  fi
  if [[ $1 == balance ]]; then
    in_background btrfs balance start -dusage=10 "$pool"
  else
    in_background rival "$1"
  fi &>"$scratch/rival"
  slow=$job
  eventually 60 grep -q "$1" "$sysfs/exclusive_operation"
}

end_slow_rival() {
  full_speed
  echo 0 | tee "$sysfs"/devinfo/*/scrub_speed_max >/dev/null 2>&1 || true
  wait "$slow" || grep -qi cancel "$scratch/rival" || fail "$(<"$scratch/rival")"
}

# end_round OPERATION: no write has failed, and the pool is writable and whole. A removed disk is added again.
end_round() {
  local old size writer
  touch "$scratch/enough"
  kill "$data_writer"
  for writer in "$data_writer" "$metadata_writer"; do wait "$writer" || fail 'a write failed'; done
  rm -r "$pool/small"
  if [[ $1 == replace ]]; then
    [[ -e $sysfs/devices/${spare#/dev/} ]] || fail 'the replace did not finish'
    old=${disks[0]} disks[0]=$spare spare=$old
  fi
  if [[ ! -e $sysfs/devices/${disks[2]#/dev/} ]]; then
    btrfs device add -Kf "${disks[2]}" "$pool"
  fi
  for size in $(sizes); do ((${size#*:} == 256 << 30 || ${size#*:} == 12 << 30)) || fail "a device is shrunk: $(sizes)"; done
}
