#!/usr/bin/env bats
# The room that tierd keeps for files comes back when the pool needs it, or when nobody is watching.
load ../lib/files

# In MiB. The anchors of a chunk for small extents and of one for larger extents take 25.
kept() { du -sm "$pool/.tierd" | cut -f1; }
is_plugged() { holds "$(kept) > 400"; }
is_unplugged() { holds "$(kept) <= 25"; }

@test "no plug outlasts a command or the daemon, and restore frees those of a killed one" {
  fast_pool
  exits 0 tierd apply
  is_unplugged
  umount "$pool"
  mount_pool
  start_daemon
  eventually 60 is_plugged
  stop_daemon
  is_unplugged

  start_daemon
  eventually 60 is_plugged
  kill_with_children "$daemon"
  exits 0 tierd restore "$pool"
  says "$output" 'that tierd had kept for files'
  is_unplugged
  on_ssds "$fast"
  unharmed
}

@test "Ctrl-C of promote leaves no plug" {
  fast_pool
  manage
  tierd apply
  faulty wait writeback 1
  in_background env --default-signal=INT "${faulty[@]}" promote "$fast"
  eventually 60 test -s "$scratch/calls"
  holds "$(kept) > 200"
  kill -INT "$job"
  touch "$scratch/calls.go"
  wait "$job" || (($? == 3))
  [[ ! -e $pool/.tierd ]] || is_unplugged
}

@test "a pool that fills up gets the plugs back while the daemon is paused, outside its windows, or without its database" {
  fast_pool
  tierd apply
  tomorrow=$(LC_ALL=C date -d '+2 days' +%a)
  for state in paused window database; do
    floor="min_free: $(($(free_gib) - 12))G"
    manage 'data: {fast: [kept/fast]}' "mover: {windows: [$tomorrow], $floor}"
    start_daemon
    eventually 60 is_plugged
    case $state in
      paused) tierd pause "$pool" ;;
      window) random_file 1M "$fast/new" ;;
      database) head -c 8K /dev/urandom | dd of="$scratch/state/tierd.db" conv=notrunc status=none ;;
    esac
    allocate_file filling 11
    eventually 60 is_unplugged
    stop_daemon
    [[ $state != paused ]] || tierd resume "$pool"
    rm -f "$fast/new"
    delete_and_free "$pool/filling"
  done
}

@test "a release of plugs that keeps failing holds up no metadata" {
  fast_pool
  tierd apply
  scatter_metadata
  chattr +i "$pool/.tierd"
  manage 'data: {budget: 0}'
  tierd apply || true
  metadata_on 3 4
}

@test "a demotion stops when asked while it fills the SSDs, and goes on beside a new device" {
  make_pool raid1/raid1 ssd:32G ssd:32G
  some_files "$pool/kept"
  add_disks hdd:256G hdd:256G
  manage
  faulty wait fallocate 5
  in_background "${faulty[@]}" demote "$pool/kept"
  eventually 60 awk 'END {exit NR < 5}' "$scratch/calls"
  kill -TERM "$job"
  sleep 0.2
  touch "$scratch/calls.go"
  wait "$job" || (($? == 3))
  holds "$(wc -l <"$scratch/calls") < 20"

  rm "$scratch/calls.go"
  faulty wait fallocate 5
  in_background "${faulty[@]}" demote "$pool/kept"
  eventually 60 awk 'END {exit NR < 5}' "$scratch/calls"
  add_disks hdd:1T
  touch "$scratch/calls.go"
  wait "$job"
  ssds='1 2' on_hdds "$pool/kept"
}

@test "the daemon never opens a filesystem that the config does not list, so it always unmounts" {
  make_pool raid1/raid1 hdd:8G ssd:8G
  echo 'interval: 100ms' >"$config"
  in_background strace -f -e trace=%file -o "$scratch/trace" env ASAN_OPTIONS=detect_leaks=0 "${tierd[@]}" run &>>"$scratch/log"
  eventually 60 logged "observing $uuid"
  for round in {1..20}; do
    random_file 1M "$pool/$round"
    sleep "0.$((round % 3))"
    umount "$pool"
    mount_pool
  done
  same "$(grep -F "\"$pool" "$scratch/trace" || true)" ''
  shows '| [.daemon, .devices[0].path, .placement.misplaced_metadata_bytes != null]' "[null,\"${disks[0]}\",true]"
}
