#!/usr/bin/env bats
# It runs on the host.
load ../lib/tierd

@test "the power is cut at 20 seeded points of a move" {
  for round in {0..19}; do
    exits 75 tests/vm/boot --keep "$scratch" experimental tests/vm/power-guest "$round" 20
    echo "$output" >>"$scratch/log"
  done
  tests/vm/boot --keep "$scratch" experimental tests/vm/power-guest 20 20
  echo "# $(times_logged fences) cuts left fences, $(times_logged balance) a balance" >&3
  holds "$(times_logged fences) >= 5 && $(times_logged 'balance paused') >= 1"
}
