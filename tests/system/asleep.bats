#!/usr/bin/env bats
# Disks that may have spun down. Nothing else on the machine may read them meanwhile.
load ../lib/tierd

keep_writing() { while date >"$pool/wake" && btrfs filesystem sync "$pool"; do sleep 0.2; done; }

@test "a small fix waits until the HDDs are awake, and does not wake them" {
  common_pool
  mount -o remount,nodiscard "$pool"
  sync -f "$pool"
  manage 'mover: {start_delay: 6s, asleep_after: 1s}'
  start_daemon
  eventually 30 logged 'until the HDDs are awake'
  before=$(requests)
  sleep 2
  same "$(requests)" "$before"
  metadata_on 1 2
  in_background keep_writing
  eventually 60 metadata_on 3 4
}
