#!/usr/bin/env bats
# Metrics, `check`, hooks, and output for scripts.
load ../lib/tierd

@test "the metrics pass promtool whatever the label, and the alert rules fire when they should" {
  common_pool
  btrfs filesystem label "$pool" $'a"b\\c\xff'
  manage
  echo "metrics: {textfile: $scratch/m.prom, interval: 200ms}" >>"$config"
  start_daemon
  eventually 60 grep -qxF "tierd_placement_state{uuid=\"$uuid\",state=\"converged\"} 1" "$scratch/m.prom"
  promtool check metrics <"$scratch/m.prom"
  grep -E '^tierd_moved_bytes_total.* [1-9]' "$scratch/m.prom"
  grep -F "tierd_device_health{uuid=\"$uuid\",devid=\"4\"" "$scratch/m.prom"
  grep -oh '\btierd_[a-z_]*' "$scratch/m.prom" etc/prometheus/alerts.yml | sort -u | while read -r metric; do
    grep -qF "\`$metric\`" docs/monitoring.md || fail "$metric is not documented"
  done
  promtool test rules tests/system/alerts_test.yml
}

@test "two blockers with one code are one series" {
  common_pool
  fallocate -l 2100M "$pool/more"
  echo 256M >"$sysfs/allocation/metadata/chunk_size"
  scatter_metadata
  workload metadata "$pool/much" 300
  btrfs balance start -f -dconvert=single,limit=1 -mconvert=raid1c3,limit=1 "$pool"
  manage
  start_daemon
  eventually 60 grep -q blocker_info "$scratch/run/tierd.prom"
  holds "$(shown '.placement.blockers | length') >= 2"
  same "$(grep -c 'code="half-converted"' "$scratch/run/tierd.prom")" 1
}

@test "check gives each condition its code" {
  make_pool raid1/raid1 hdd:1T hdd:1T
  exits 0 tierd check "$pool"
  add_disks ssd:64G ssd:64G
  sizes_before=$(sizes)
  exits 1 tierd check "$pool"
  [[ $output == WARNING:*\[misplaced\]\ \|* && $output != *$'\n'* ]]
  manage 'acknowledge: [misplaced]'
  exits 1 tierd check "$pool"
  says "$output" '[no-daemon]'
  manage 'acknowledge: [misplaced, no-daemon]'
  exits 0 tierd check "$pool"
  hold_mid_move apply
  kill_with_children "$job"
  exits 2 tierd check "$pool"
  exits 3 tierd check /proc
  exits 3 tierd check --nonsense
}

@test "hooks get JSON and no shell, and a hung one delays neither the work, another hook nor the exit" {
  common_pool
  manage
  cat >>"$config" <<YAML
hooks:
  - {command: [/bin/sleep, '600'], timeout: 10m, events: all}
  - {command: [/usr/bin/tee, -a, '$scratch/\$(events); x'], events: all}
YAML
  start_daemon
  eventually 60 grep -q converged "$scratch/\$(events); x"
  same "$(jq -r 'select(.kind == "move").uuid' "$scratch/\$(events); x" | uniq)" "$uuid"
  stop_daemon
}

@test "a test event reports each hook's fate, and a config that others can write runs none" {
  echo "hooks: [{command: [/bin/sleep, '9'], timeout: 200ms}, command: [/usr/bin/touch, $scratch/ran]]" >"$config"
  for open in "$config" "$scratch/etc"; do
    chmod o+w "$open"
    exits 2 tierd hooks test
    says "$output" "can write $open;"
    chmod o-w "$open"
  done
  [[ ! -e $scratch/ran ]]
  exits 1 tierd hooks test
  says "$output" 'sleep: was killed'
  [[ -e $scratch/ran ]]
}

@test "the mail hook talks to a mail server, or else to sendmail" {
  printf '#!/bin/sh\ncat >%s\n' "$scratch/mail" >"$scratch/sendmail" && chmod +x "$scratch/sendmail"
  echo "hooks: [command: [$PWD/etc/mail-root]]" >"$config"
  PATH=$scratch:$PATH exits 0 unshare --net "${tierd[@]}" hooks test
  grep '^Subject: tierd on .*this is a test' "$scratch/mail"
  printf '%s\r\n' 220-a '220 b' 250 250 250 354 250 221 >"$scratch/replies"
  unshare --net bash -ec 'busybox ip link set lo up
    busybox nc -l -p 25 -e sh -c "cat $0/replies; cat >$0/smtp" &
    until grep -q ":0019 " /proc/net/tcp*; do sleep 0.05; done
    "$@" hooks test; wait' "$scratch" "${tierd[@]}"
  grep $'^RCPT TO:<root@localhost>\r$' "$scratch/smtp"
  same "$(tail -n 2 "$scratch/smtp")" $'.\r\nQUIT\r'
}

@test "apply, migrate and restore say whether anything changed, and every JSON field is documented" {
  common_pool
  manage
  { tierd plan "$pool" --add ssd:1T --json && tierd status --json && tierd apply --json; } >"$scratch/json"
  for command in where measure promote 'hot --for 100ms'; do eval "tierd $command --json \$pool" >>"$scratch/json"; done
  tierd demote "$pool" >/dev/null
  same "$(jq -s '.[2].changed' "$scratch/json")" true
  for command in apply migrate restore; do same "$(tierd $command --json | tee -a "$scratch/json" | jq .changed)" false; done
  for field in $(jq -r 'del(.. | .numbers?) | paths[] | strings' "$scratch/json" | sort -u); do
    grep -qE "[\`.]${field}[\`.[]" docs/json.md || fail "$field is not documented"
  done
}
