#!/usr/bin/env bats
# The installed command, and the status that it has the daemon write out.
load ../lib/tierd

# With no program behind it, the front succeeds by the shortcut or not at all.
start_with_bare_front() {
  common_pool
  manage 'mover: {start_delay: 1h}'
  start_daemon
  eventually 30 shows .placement.state pending
  use_installed
  rm "$scratch/usr/libexec/tierd/tierd"
  eventually 30 tierd status
}

# The shortcut does not know the form with `=`.
long_way() { "$TIERD_BUILD/tierd" "--config=$config" "${tierd[@]:3}" "$@"; }
declines() { exits 1 "$@" && says "$output" 'install tierd again'; }
steady() { jq -c 'del(.. | .state_age_seconds?, .reads_per_second?, .health_reason?)'; }
agree() {
  local short
  short=$(tierd status "$@") && same "$short" "$(long_way status "$@")" &&
    same "$(tierd status "$@" --json | steady)" "$(long_way status "$@" --json | steady)"
}

@test "the front finds its program through a link and through PATH, and hands on arguments and exit codes" {
  use_installed
  ln -s "${tierd[0]}" "$scratch/link"
  exits 0 "$scratch/link" --version
  same "$output" "$("$TIERD_BUILD/tierd" --version)"
  exits 2 env PATH="$scratch/usr/bin" tierd stauts
  says "$output" 'did you mean'
  exits 0 tierd status --json
  same "$(jq .daemon.running <<<"$output")" false
  rm "$scratch/usr/libexec/tierd/tierd"
  declines tierd --version
  says "$output" "$scratch/usr/bin/../libexec/tierd/tierd"
}

@test "the shortcut prints what the long way prints, however the pool is named" {
  start_with_bare_front
  btrfs filesystem label "$pool" 'my pöol'
  echo "  - match: $scratch/absent" >>"$config"
  kill -HUP "$daemon"
  eventually 30 logged "waiting for $scratch/absent"
  eventually 30 agree
  for name in "$pool" "UUID=$uuid" 'LABEL=my pöol'; do eventually 30 agree "$name"; done
}

@test "the shortcut never shows a pool as it was before a change" {
  INTERVAL=1h start_with_bare_front
  add_disks hdd:4T
  declines tierd status "$pool" || shows '.devices | length' 5
  same "$(long_way status "$pool" --json | jq '.filesystems[0].devices | length')" 5
  eventually 30 shows '.devices | length' 5
}

@test "the shortcut declines whatever the caller might see otherwise than the daemon" {
  start_with_bare_front
  mkdir "$pool/below"
  cp "$config" "$scratch/other.yaml"
  declines tierd status "$pool/below"
  declines tierd status /proc
  declines tierd status LABEL=none
  declines "${tierd[0]}" --config "$scratch/other.yaml" "${tierd[@]:3}" status
  declines setpriv --reuid 65534 env -u ASAN_OPTIONS "${tierd[@]}" status
  in_own_namespace() { unshare --mount sh -ec "$1"'; exec "$@"' - "${tierd[@]}" "${@:2}"; }
  declines in_own_namespace "mount -o remount,bind,ro $pool" status
  sees_no_pool() { same "$(in_own_namespace "umount $pool" status --json | jq -c .filesystems)" '[]'; }
  eventually 30 sees_no_pool
  eventually 30 tierd status
  echo 'intervall: 1s' >>"$config"
  declines tierd status
  declines tierd status
}

@test "the shortcut gives up on a daemon that is frozen or gone" {
  start_with_bare_front
  kill -STOP "$daemon"
  declines tierd status
  kill -CONT "$daemon"
  eventually 30 tierd status
  stop_daemon
  declines tierd status
}
