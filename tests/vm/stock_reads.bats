#!/usr/bin/env bats
# Health on a kernel that has only `pid`.
load ../lib/guest

@test "the slow disk is named, with the kernel option that would let tierd steer" {
  readable_pool raid1/raid1 hdd sick
  printf '#!/bin/sh\necho %q\n' '{"ata_smart_attributes":{"table":[{"id":197,"raw":{"value":8}}]}}' >"$scratch/smartctl"
  chmod +x "$scratch/smartctl"
  echo "hooks: [command: [/usr/bin/tee, $scratch/alert]]" >>"$config"
  PATH=$scratch:$PATH start_daemon
  readers 2
  eventually 30 logged 'devid 2 (/dev/vdb, serial serial-vdb) is slow: reads take'
  says "$(tierd status "$pool" --verbose)" CONFIG_BTRFS_EXPERIMENTAL
  eventually 30 grep -F '"smart":{"pending_sectors":8' "$scratch/alert"
  exits 3 tierd pin "$pool" devid:1
  stop_daemon
  says "$(tierd status "$pool" --watch | head -n 40)" ' ms '
}
