#!/usr/bin/env bats
# Wrong clocks, failed reads of the database, and input that is too large.
load ../lib/tierd

# refused CAUSE: the config, in one short line
refused() {
  exits 2 timeout 60 "${tierd[@]}" config check
  says "$output" "$1"
  holds "${#output} < 500"
}

@test "a pause holds although the resume before it was made under a fast clock, and the history outlives one" {
  common_pool
  for scope in '' "$pool"; do
    at_time '+1 hour' "${tierd[@]}" resume ${scope:+"$scope"}
    if [[ -z $scope ]]; then tierd pause "$pool"; else tierd pause; fi
    exits 3 tierd apply "$pool"
    says "$output" paused
  done
  at_time '+2 years' "${tierd[@]}" resume
  same "$(tierd history "$pool" --json | jq '.events | length')" 5
}

@test "whichever read of the database fails, a new disk inherits no role" {
  common_pool
  manage 'devices: {4: prefer-metadata}'
  tierd apply
  btrfs device remove 4 "$pool" && unset 'disks[3]'
  add_disks hdd:1T
  tierd apply
  for ((at = 1; ; at++)); do
    faulty fail lookup $at
    "${faulty[@]}" apply &>/dev/null || true
    (($(wc -l <"$scratch/calls") >= at)) || break
    shows '.devices[3].role' prefer-data
  done
  holds "$at > 5"
}

@test "the daily budget binds on a pool that cannot converge" {
  make_pool raid5/raid1c3 hdd:4T hdd:4T ssd:500G ssd:500G
  fill_pool 100
  manage 'mover: {daily_budget: 50M}'
  start_daemon
  eventually 60 shows .placement.state impossible
  scatter_metadata
  eventually 60 logged 'for repeat moves is spent'
}

@test "silent clients on the control socket keep no command waiting" {
  common_pool
  start_daemon
  in_background perl -MIO::Socket::UNIX -e '@held = map { IO::Socket::UNIX->new(Peer => $ARGV[0]) } 1 .. 200;
    open my $done, ">", $ARGV[1]; sleep' "$scratch/run/control" "$scratch/connected"
  eventually 30 test -e "$scratch/connected"
  same "$(tierd status --json | jq .daemon.running)" true
}

@test "a config that is too large, however it gets so, or is a FIFO, is refused with the cause" {
  word() { head -c "$1" /dev/zero | tr '\0' a; }
  { echo "hooks: [command: [&a /$(word 4000)" && yes ', *a' | head -n 20000 && echo ']]'; } >"$config"
  refused 'aliases expand'
  { echo "hooks: [command: [&a /$(word 400000)" && yes ', *a' | head -n 20000 && echo ']]'; } >"$config"
  refused 'longer than 4096 bytes'
  printf '? %s\n: 1\n' "$(word 1000000)" >"$config"
  refused 'longer than 4096 bytes'
  { printf 'defaults:\n  devices:\n' && seq -f '    %g: none' 1000 && echo filesystems: && seq -f '- match: /%g' 1000; } >"$config"
  refused 'copied to each of 1000 entries'
  yes 'a,' | head -n 400000 | tr -d '\n' | sed 's/.*/[&]/' >"$config"
  refused 'over 50000 values'
  rm "$config" && mkfifo "$config"
  refused FIFO
  exits 0 tierd config check <(echo 'interval: 2s')
}

@test "a 32-bit build has 64-bit sizes" {
  read -ra flags < <(jq -r '.[0].command' "$TIERD_BUILD/compile_commands.json" | grep -o -- '-D_FILE[^ ]*')
  g++ -m32 -std=c++20 -fsyntax-only -Werror=narrowing -Werror=overflow -Werror=shift-count-overflow "${flags[@]}" \
    -I. -Idaemon daemon/{btrfs/btrfs,levers/reserve,levers/space_hold}.cpp
}
