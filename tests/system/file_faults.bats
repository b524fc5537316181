#!/usr/bin/env bats
# A promotion and a demotion with a kill or a failure at each step. FAULT_STRIDE=1 leaves none out.
load ../lib/files

@test "at every step, files stay whole and nothing is left behind" {
  fast_pool
  manage
  tierd apply >/dev/null
  remember_pool
  used=$(data_used) before=$(identity "$fast")
  fault=(kill fail) count=0

  is_clean_after_demotion() {
    exits 0 tierd demote "$fast"
    btrfs -q subvolume sync "$pool"
    on_hdds "$fast"
    same "$(ls -A "$pool") $(data_used)" "kept $used"
  }

  for command in promote demote; do
    [[ $command == promote ]] && calls=dedupe,clone,writeback,link,xattr,resize || calls=dedupe,writeback,fallocate
    for ((step = 1; ; step += ${FAULT_STRIDE:-3})); do
      for kind in $(((count++) % 2)) ${FAULT_STRIDE:+$((count % 2))}; do
        [[ $command == promote ]] || exits 0 tierd promote "$fast"
        faulty "${fault[kind]}" "$calls" $step
        "${faulty[@]}" $command "$fast" &>>"$scratch/log" || true
        made=$(wc -l <"$scratch/calls")
        exits 0 tierd restore "$pool"
        nothing_left_over
        same "$(contents) $(identity "$fast")" "$contents_before $before"
        is_clean_after_demotion
      done
      ((step <= made && step < 40)) || break
    done
  done
  holds "$count >= 10"
  unharmed
}
