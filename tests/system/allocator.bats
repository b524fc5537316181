#!/usr/bin/env bats
# The model of the chunk allocator against the running kernel.
load ../lib/tierd

@test "every new chunk is as predicted, on seeded random layouts in every profile" {
  profiles=(single/dup raid1/raid1 raid0/raid1 raid10/raid10 raid5/raid1c3 raid6/raid1c4 dup/single raid1c3/raid1)
  for seed in "${!profiles[@]}"; do
    RANDOM=$seed
    specs=()
    for ((count = 4 + RANDOM % 3; count > 0; count--)); do specs+=("hdd:$((60000 + RANDOM))M"); done
    make_pool "${profiles[seed]}" "${specs[@]}"
    compared=$(check-allocator "$pool" "$seed") || fail "with ${profiles[seed]} on ${specs[*]}"
    holds "$compared >= 8"
    umount "$pool"
  done
}
