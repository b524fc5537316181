#!/usr/bin/env bats
# Health on a kernel that has only `pid`.
load ../lib/guest

@test "the slow disk is named, with the kernel option that would let tierd steer" {
  readable_pool raid1/raid1 hdd sick
  start_daemon
  readers 2
  eventually 30 logged 'devid 2 (/dev/vdb, serial serial-vdb) is slow: reads take'
  says "$(tierd status "$pool")" CONFIG_BTRFS_EXPERIMENTAL
  exits 3 tierd pin "$pool" devid:1
  stop_daemon
  says "$(tierd status "$pool" --watch | head -n 40)" ' ms '
}
