#!/usr/bin/env bats
# What an owner sees of the gain and of a migration, and the commands as people type them.
load ../lib/files

@test "measure only reads, on every profile, and a first migration ends with its gain" {
  for profile in raid0 raid10 raid5 raid1; do
    make_pool "$profile/raid1" hdd:256G hdd:256G hdd:256G hdd:256G
    some_files "$pool/kept"
    writes_nothing tierd measure "$pool"
    same "$(tierd measure "$pool" --json | jq -c '.filesystems[0].latency.now | map(. > 0)')" '[true,true,true,true]'
    [[ $profile == raid1 ]] || umount "$pool"
  done
  says "$(tierd status "$pool")" 'tierd plan --add'
  add_disks ssd:64G ssd:64G
  exits 0 tierd apply "$pool"
  gain=$(grep -oE 'metadata reads: [0-9.]+ ms before, [0-9.]+ ms now' <<<"${output##*$'\n'}")
  says "$(tierd status "$pool")" "$gain"
  scatter_metadata
  exits 0 tierd apply "$pool"
  [[ $output != *'ms before'* ]]

  # Now the SSDs have the metadata, and the HDDs the files.
  before=$(requests | cut -d ' ' -f 1)
  tierd measure "$pool"
  read -r hdds ssds < <(paste <(echo "$before") <(requests) | awk '{more[NR > 4] += $2 - $1} END {print more[0], more[1]}')
  holds "$hdds >= 700 && $hdds <= 810 && $ssds >= 400"
}

@test "status gives the share of reads that the SSDs served, also after a restart" {
  fast_pool
  tierd apply >/dev/null
  start_daemon
  # Reads are counted from the daemon's first sample.
  eventually 60 shows '| [.placement.state, .devices[0].reads_per_second != null]' '["converged",true]'
  for file in "$fast"/sub/9000000{,,} "$other/sub/9000000"; do dd if="$file" of=/dev/null bs=4K iflag=direct status=none; done
  is_three_quarters() { holds "$(shown .ssd_read_share) > 0.73 && $(shown .ssd_read_share) < 0.77"; }
  eventually 30 is_three_quarters
  stop_daemon
  says "$(tierd status "$pool")" '75% of disk reads came from SSDs'
}

@test "a daemon's migration shows its progress, and plan shows the steps that remain" {
  common_pool 40
  manage
  faulty wait balance 2
  in_background "${faulty[@]}" run &>>"$scratch/log"
  eventually 60 awk 'END {exit NR < 2}' "$scratch/calls"
  says "$(tierd status "$pool")" '%), about'
  holds "$(shown .placement.progress.left_bytes) > 0 && $(shown .placement.progress.seconds_left) > 0"
  same "$(tierd plan "$pool" --json | jq -c '.filesystems[0] | [.placement.state, .placement.blockers, (.steps | length > 0)]')" '["moving",[],true]'
  touch "$scratch/calls.go"
  eventually 60 shows .placement.state converged
  shows .placement.progress null
}

@test "drain empties a device with no config, keeps it so, and can be cancelled" {
  common_pool
  manage
  tierd apply >/dev/null
  start_daemon
  writes_nothing tierd drain "${disks[3]}" --dry-run
  exits 0 tierd drain "${disks[3]}"
  [[ $(holders 'Metadata|System|Data') != *4* ]]
  eventually 60 shows '| [.placement.state, .devices[3].role_source]' '["converged","drain"]'
  exits 0 tierd drain 3 "$pool"
  exits 3 tierd drain 2 "$pool"
  says "$output" 'nothing was changed'
  exits 2 tierd drain 2
  exits 2 tierd drain 9 "$pool"
  for id in 3 4; do exits 0 tierd drain --cancel $id "$pool"; done
  eventually 60 metadata_on 3 4
  stop_daemon
  unharmed
}

@test "messages name the mount that was typed, with and without the daemon" {
  common_pool
  mkdir "$scratch/another mount" && mount --bind "$pool/kept" "$scratch/another mount"
  for command in status plan check daemon status check apply; do
    [[ $command != daemon ]] || { start_daemon; continue; }
    output=$(tierd $command "$scratch/another mount/small") || true
    says "$output" "$scratch/another mount:"
    [[ $output != *"$pool"* ]] || fail "$command: $output"
  done
}

@test "help, dry runs and the history's filters" {
  for command in $(tierd --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z]*\).*/\1/p'); do
    same "$(tierd help "$command")" "$(tierd "$command" --help)"
    says "$(tierd help "$command")" "Examples: tierd $command"
  done
  says "$(tierd check --help)" '1 warning, 2 critical'
  exits 2 tierd help nonsense

  common_pool
  same "$(tierd apply "$pool" --dry-run)" "$(tierd plan "$pool")"
  same "$(tierd plan "$pool" --add NVMe:1T)" "$(tierd plan "$pool" --add ssd:1T)"
  metadata_on 1 2
  tierd apply "$pool" && tierd pause "$pool" && tierd resume "$pool"
  events() { tierd history --json "$@" | jq -r '[.events[].reason] | join(" ")'; }
  same "$(events --kind pause "$pool")" 'paused resumed'
  same "$(events --kind move,measure --limit 2)" 'slow-metadata gain'
  exits 2 tierd history --limit -1
}
