#!/usr/bin/env bats
# That alerts arrive, and are taken back.
load ../lib/tierd

heard() { jq -r '.kind + " " + .reason' "$scratch/events" | grep -qx "$1"; }
listen() { manage "$@" && echo "hooks: [command: [/usr/bin/tee, -a, $scratch/events]]" >>"$config"; }

@test "every alert gets its all-clear, also after a restart" {
  common_pool
  listen 'devices: {9: none, 4: prefer-data}' 'data: {small: true}'
  start_daemon
  eventually 60 heard 'config mismatch'
  eventually 60 heard 'advice small-unavailable'
  listen 'devices: {1: none, 2: none, 3: none}'
  kill -HUP "$daemon"
  eventually 60 heard 'config all-clear'
  eventually 60 heard 'advice all-clear'
  eventually 60 heard 'placement impossible'
  stop_daemon

  same "$(grep -c '"kind":"placement","reason":"all-clear"' "$scratch/events" || true)" 0
  listen
  start_daemon
  eventually 60 heard 'placement all-clear'
  stop_daemon
  same "$(grep -c all-clear "$scratch/events")" 3
}

@test "the daemon runs the hook test, so what fails only there is found" {
  printf '#!/bin/sh\ntest -z "$IN_SANDBOX"\n' >"$scratch/hook" && chmod +x "$scratch/hook"
  echo "hooks: [command: [$scratch/hook]]" >"$config"
  exits 0 tierd hooks test
  says "$output" 'no daemon is running'
  IN_SANDBOX=1 start_daemon
  exits 1 tierd hooks test
  says "$output" 'exited with 1'
  exits 1 tierd check
  says "$output" '[hook]'
  printf '#!/bin/sh\n' >"$scratch/hook"
  exits 0 tierd hooks test
  exits 0 tierd check
}

@test "a hook that cannot run, a metrics file that cannot be written and a config that is not loaded are named" {
  printf '#!/bin/sh\r\n' >"$scratch/windows" && printf '#!/no/shell\n' >"$scratch/orphan" && touch "$scratch/plain"
  chmod +x "$scratch"/{windows,orphan}
  for case in 'windows:Windows line endings' 'orphan:/no/shell does not exist' 'plain:not executable' 'none:No such file' 'etc:not a file'; do
    echo "hooks: [command: [$scratch/${case%:*}]]" >"$config"
    exits 0 tierd config check
    says "$output" "${case#*:}"
    exits 1 tierd check
    says "$output" "${case#*:}"
  done
  echo "metrics: {textfile: $scratch/none/tierd.prom}" >"$config"
  says "$(tierd config check 2>&1)" 'cannot be written'
  exits 1 tierd check
  says "$output" '[metrics]'

  : >"$config"
  start_daemon
  echo '# a comment changes nothing' >"$config"
  same "$(tierd status --json | jq -c '[.problems[].code]')" '[]'
  echo 'interval: 2s' >"$config"
  says "$(tierd status)" 'the config on disk is not the one that the daemon has loaded'
  kill -HUP "$daemon"
  is_loaded() { [[ $(tierd status) != *'not the one'* ]]; }
  eventually 30 is_loaded
  echo 'interval: [' >"$config"
  exits 2 tierd status
  says "$output" 'not the one loaded'
}

@test "the ntfy hook posts the message as JSON, whatever is in it" {
  printf '#!/bin/sh\necho "$@" >%s/arguments; cat >%s/body\n' "$scratch" "$scratch" >"$scratch/curl" && chmod +x "$scratch/curl"
  jq -cn '{mount: "/a \"b\"", kind: "health", severity: "warning", message: "$(x) \"y\" \\ é"}' |
    PATH=$scratch:$PATH etc/ntfy 'https://[fd00::1]:8443/my-topic'
  says "$(<"$scratch/arguments")" ' https://[fd00::1]:8443/'
  # shellcheck disable=SC2016
  same "$(jq -r '[.topic, .priority, .message] | join("|")' "$scratch/body")" 'my-topic|4|/a "b": $(x) "y" \ é'
}

@test "check has perfdata, and the dashboard asks only for metrics that exist" {
  common_pool
  manage
  start_daemon
  eventually 60 shows .placement.state converged
  exits 0 tierd check
  [[ $output =~ ^OK:[^|]*\|(\ \'[^\'=]+\'=[0-9.]+(B|%|ms)\;\;\;0(\;100)?)+$ ]] || fail "$output"
  jq '{groups: [{name: "all", rules: [.panels[].targets[].expr | {record: "a:b", expr: .}]}]}' etc/prometheus/dashboard.json >"$scratch/rules"
  promtool check rules --lint=none "$scratch/rules"
  grep -o 'tierd_[a-z_]*' etc/prometheus/dashboard.json | sort -u | while read -r metric; do
    grep -qF "\"${metric#tierd_}\"" daemon/report/metrics.cpp || fail "there is no $metric"
  done
  size=$(sizes | grep -o '3:[0-9]*')
  eventually 60 grep -xF "tierd_device_size_bytes{uuid=\"$uuid\",devid=\"3\"} ${size#*:}" "$scratch/run/tierd.prom"
}
