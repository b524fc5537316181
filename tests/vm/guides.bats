#!/usr/bin/env bats
# The guides that lose disks.
load ../lib/guides

# lose NAME...: while the pool is not mounted
lose() {
  local name
  umount "$pool"
  for name; do wipefs -qa "/dev/$name"; done
  btrfs device scan --forget
  btrfs device scan /dev/{sda,sdb,nvme0n1} &>/dev/null || true
}

@test "an SSD has died" {
  migrated_pool
  tierd promote "$pool/vm" >/dev/null
  lose nvme1n1
  start_daemon
  follow_guide docs/guides/dead-ssd.md
  disks[3]=$(realpath /dev/nvme2n1)
  metadata_on 3 4
  on_ssds "$pool/vm"
  eventually 60 tierd check
}

@test "with raid1c3, the pool outlives both SSDs" {
  migrated_pool && start_daemon
  follow_guide docs/guides/raid1c3.md
  says "$(holders Metadata)" '3 4'
  stop_daemon
  lose nvme0n1 nvme1n1
  mount -o degraded /dev/sda "$pool"
  same "$(contents)" "$contents_before"
}
