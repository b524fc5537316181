#!/usr/bin/env bats
# Kernel changes, through real boots. It runs on the host.
load ../lib/tierd

@test "one pool goes from the stand-in to stock, to experimental, and back" {
  tests/vm/boot --keep "$scratch" stand-in tests/vm/upgrade-guest first
  tests/vm/boot --keep "$scratch" stock-6.12 tests/vm/upgrade-guest stock
  tests/vm/boot --keep "$scratch" experimental tests/vm/upgrade-guest experimental
  tests/vm/boot --keep "$scratch" stand-in tests/vm/upgrade-guest last
}

# install KERNEL RELEASE
install_image() {
  local kernel
  kernel=$(tests/vm/kernel "$1")
  mkdir -p "$scratch/boot" "$scratch/etc/default"
  cp "$kernel/vmlinuz" "$scratch/boot/vmlinuz-$2"
  cp "$kernel/config" "$scratch/boot/config-$2"
}

@test "built-in btrfs is read from the image, and a boot parameter that it would reject is found" {
  install_image stand-in patched
  install_image experimental plain
  exits 0 tierd migrate --check-kernel patched --root "$scratch"
  for feature in hints queue queue-adaptive devid; do says "$output" "would gain: $feature ("; done
  echo 'GRUB_CMDLINE_LINUX="quiet btrfs.read_policy=queue"' >"$scratch/etc/default/grub"
  exits 0 tierd migrate --check-kernel patched --root "$scratch"
  exits 3 tierd migrate --check-kernel plain --root "$scratch"
  says "$output" 'would reject: btrfs.read_policy=queue'
  [[ $output != *hints* ]]
  exits 2 tierd migrate --check-kernel absent --root "$scratch"
}
