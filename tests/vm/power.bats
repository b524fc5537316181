#!/usr/bin/env bats
# It runs on the host. POWER_CUTS sets the number of cuts.
load ../lib/tierd

@test "the power is cut at seeded points of a move" {
  cuts=${POWER_CUTS:-4}
  # Each boot reports what the cut before it left, so there is one more boot than cuts.
  for ((round = 0; round <= cuts; round++)); do
    exits $((round < cuts ? 75 : 0)) tests/vm/boot --keep "$scratch" experimental tests/vm/power-guest "$round" "$cuts"
    echo "$output" >>"$scratch/log"
  done
  echo "# $(times_logged fences) cuts left fences, $(times_logged balance) a balance" >&3
  holds "$(times_logged fences) >= $cuts / 4 && $(times_logged 'balance paused') >= 1"
}
