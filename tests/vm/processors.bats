#!/usr/bin/env bats
# A suspend takes all processors but the first offline, which ends their trace events.
load ../lib/files

@test "reads are still traced on a processor that was offline" {
  online=/sys/devices/system/cpu/cpu1/online
  make_pool raid1/raid1 hdd:4G hdd:4G
  numbered_files "$pool/load" 10 2M
  in_background "${tierd[@]}" hot "$pool" --for 5m >"$scratch/report"
  watcher=$job
  has_both_events() { (($(find "/proc/$watcher/fd" -lname '*perf_event*' | wc -l) >= 2)); }
  eventually 60 has_both_events
  echo 0 >$online
  echo 1 >$online
  taskset -c 1 file-user skewed "$pool/load" 3 1 10 100
  finish "$watcher"
  says "$(<"$scratch/report")" "$pool/load/3"
}
