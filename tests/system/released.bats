#!/usr/bin/env bats
# The pool in tests/released was converged by release 0.1.0, with chosen files and a hot one. Schema 2 is its database.
load ../lib/files

released_pool() {
  tar -xf tests/released/pool-2.tar.xz -C "$scratch"
  disks=()
  for spec in hdd:64G hdd:64G ssd:32G ssd:32G; do new_disk $spec && disks+=("$disk"); done
  mount_pool
  mkdir "$scratch/state"
  sed "s,/srv/,$scratch/,g" tests/released/schema-2.sql | sqlite3 "$scratch/state/tierd.db"
  manage 'devices: {3: prefer-metadata}' 'data: {fast: [kept/fast], hot: true, budget: 4M, settle_time: 1s}'
  remember_pool
}

addresses() { chunks 'DATA|METADATA|SYSTEM' && find "$pool"/{kept,load} -type f -print0 | sort -z | xargs -0 filefrag -e; }

@test "a released database and .tierd subvolume are taken over, with nothing moved" {
  released_pool
  before=$(addresses)
  same "$(contents)" $'3018226661 2280340\n4294967295 0'
  same "$(shown '.claims | [.fast_on_ssds_bytes > 1e6, .hot_on_ssds_bytes > 2e6]')" '[true,true]'
  shows .latency.before.time 1798615468
  same "$(sqlite3 "$scratch/state/tierd.db" 'PRAGMA user_version')" 2

  start_daemon
  eventually 60 logged 'placement is converged'
  same "$(tierd apply --json | jq -c '.filesystems[0] | [.moves, .moved_file_bytes]')" '[0,0]'
  stop_daemon
  same "$(sqlite3 "$scratch/state/tierd.db" 'PRAGMA user_version')" 3
  same "$(addresses)" "$before"
  same "$(tierd history --json | jq '[.events[] | select(.kind == "promote")] | length')" 2

  # Its chunks still take new files.
  random_file 300000 "$pool/kept/fast/new"
  exits 0 tierd apply
  on_ssds "$pool/kept/fast/new"
  same "$(tierd history --json | jq '[.events[] | select(.kind == "open")] | length')" 3
}
