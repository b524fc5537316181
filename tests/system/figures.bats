#!/usr/bin/env bats
# The amounts and gains that tierd states, judged by compsize.
load ../lib/files

on_disk() { compsize -b "$@" | awk '$1 == "TOTAL" {print $3}'; }
stored() { tierd where --json "$1" | jq '.paths[0] | .ssd_bytes + .hdd_bytes + .both_bytes'; }
near() { holds "$1 >= 0.9 * $2 && $1 <= 1.1 * $2"; }
lacks() { [[ $(tr -s ' \n' ' ' <<<"$1") != *"$2"* ]] || fail "did not expect '$2' in: $1"; }

@test "where counts shared data once and as it lies on disk, also through a bind-mounted file" {
  make_pool raid1/raid1 hdd:16G hdd:16G
  random_file 8M "$pool/shared/0"
  for index in {1..9}; do cp --reflink=always "$pool/shared/0" "$pool/shared/$index"; done
  random_file 8M "$pool/cut/file"
  mkdir "$pool/packed"
  chattr +c "$pool/packed"
  seq 1000000 >"$pool/packed/log"
  sync -f "$pool"
  truncate -s 1M "$pool/cut/file"
  btrfs -q subvolume snapshot -r "$pool" "$pool/snapshot"
  for path in "$pool"/{shared,cut,packed,}; do near "$(stored "$path")" "$(on_disk "$path")"; done
  same "$(tierd where --json "$pool/shared" | jq -c '.paths[0] | [.size_bytes, .unplaced_bytes]')" "[$((80 << 20)),0]"
  touch "$scratch/bound"
  mount --bind "$pool/snapshot/packed/log" "$scratch/bound"
  same "$(stored "$scratch/bound")" "$(on_disk "$pool/packed/log")"
}

@test "plugs are nobody's data" {
  fast_pool
  random_file 40M "$fast/more"
  numbered_files "$fast/small" 40 100K
  small_data() { tierd plan "$pool" --json | jq '.filesystems[0].sizing.small_data_bytes'; }
  small=$(small_data)
  lacks "$(tierd status "$pool")" 'All is well'
  start_daemon
  eventually 120 on_ssds "$fast"
  eventually 60 shows .placement.state converged
  says "$(tierd status "$pool")" 'All is well'
  sync -f "$pool"
  holds "$(data_used) > 3 * $(on_disk "$pool/kept")"
  near "$(stored "$pool")" "$(on_disk "$pool/kept")"
  holds "$(small_data) > 0.9 * $small && $(small_data) < 1.2 * $small"
  near "$(tierd drain 4 "$pool" --dry-run --json | jq '.filesystems[0].summary.bytes_to_copy')" "$(on_disk "$fast")"
}

@test "the advised size does not depend on what is to be added" {
  make_pool raid1/raid1 hdd:8T hdd:8T
  add_sources 2
  advised() { tierd plan "$pool" --json "$@" | jq -c '.filesystems[0].sizing | [.least_size_bytes, .advised_size_bytes, .advised_size_with_small_bytes]'; }
  for added in ssd:16G ssd:64G,ssd:64G ssd:4T,ssd:4T,ssd:4T hdd:20T,hdd:20T; do same "$(advised --add $added)" "$(advised)"; done
}

@test "only what moved is compared, and only while it is on the SSDs" {
  common_pool
  exits 0 tierd apply "$pool"
  lacks "$output" 'files:'
  shows .latency.moved '["metadata"]'
  btrfs device remove "${disks[2]}" "${disks[3]}" "$pool"
  for measured in no yes; do
    [[ $measured == no ]] || lacks "$(tierd measure "$pool")" BEFORE
    output=$(tierd status "$pool")
    lacks "$output" Gain
    lacks "$output" 'ms before'
  done
}

@test "a daemon that waits gives no time left" {
  common_pool
  manage 'mover: {start_delay: 1h}'
  start_daemon
  eventually 60 shows '.placement | .waiting_for != null and .progress.left_bytes > 0' true
  shows .placement.progress.seconds_left null
  says "$(tierd status "$pool")" '(0%), and waiting'
}
