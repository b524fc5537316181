# shellcheck shell=bash
# What every move of files must keep, checked round each command and each daemon that a file test runs. Space, sharing
# and quota charges may grow only by what the dry run announced, and attributes not at all.

users_entries() { find "$pool" -mindepth 1 -maxdepth 1 ! -name '.tierd*' \( -type d -o -type f \) -print0; }
users_files() { find "$pool" -path "$pool/.tierd*" -prune -o -type f "$@" 2>/dev/null; }

# disk_usage [PATH...]: by compsize, which counts an extent once, whole, and as it lies on the disks
disk_usage() {
  if (($#)); then printf '%s\0' "$@"; else users_entries; fi |
    xargs -0r compsize -b 2>/dev/null | awk '$1 == "TOTAL" {used = $3} END {printf "%.0f\n", used}'
}

charges() {
  local home
  [[ -d $sysfs/qgroups ]] || return 0
  home=$(btrfs inspect-internal rootid "$pool/.tierd" 2>/dev/null) || true
  btrfs qgroup show --raw "$pool" 2>/dev/null | awk -v home="0/$home" '$1 ~ /^0\// && $1 != home {print $1, $2}'
}

# It changes when a user writes, and not when tierd moves a file.
users_changes() { users_files -printf '%p %i %s %C@\n' | cksum; }
attributes() { { users_files -exec lsattr {} + && users_files -exec getfattr --absolute-names -dm - {} +; } 2>&1 | cksum; }

# Opening a file would break a test's lease.
can_be_audited() { [[ -z ${NO_AUDIT:-} && -d ${sysfs:-/nonexistent} ]] && mountpoint -q "$pool" && ! grep -q LEASE /proc/locks; }

# begin_audit NAME DRY_RUN_ARGUMENT...
begin_audit() {
  local record=$scratch/audit.$1
  rm -f "$record"*
  can_be_audited || return 0
  sync -f "$pool"
  users_changes >"$record"
  charges >"$record.charges"
  echo "$(disk_usage) $(attributes | tr ' ' -)" >"$record.before"
  "${tierd[@]}" "${@:2}" --json 2>/dev/null |
    jq '[.filesystems[].files | .snapshot_held_bytes + .unpacked_bytes] | add // 0' >"$record.cost" || true
}

# end_audit NAME: there is nothing to compare if a user has written meanwhile
end_audit() {
  local record=$scratch/audit.$1 used before cost now
  [[ -e $record ]] || return 0
  can_be_audited || return 0
  sync -f "$pool"
  read -r used before <"$record.before"
  cost=$(<"$record.cost") now="$(disk_usage) $(attributes | tr ' ' -)"
  charges >"$record.now"
  [[ $(users_changes) == "$(<"$record")" ]] || return 0
  rm "$record"
  {
    ((${now% *} <= used + ${cost:-0} + used / 100)) || echo "$1: $used bytes became ${now% *}, and $cost were announced"
    [[ ${now#* } == "$before" ]] || echo "$1: attributes changed"
    # Tree blocks are charged too.
    awk -v cost="${cost:-0}" -v simple="$(grep -sc squota "$sysfs/qgroups/mode")" 'NR == FNR {was[$1] = $2; next}
      $1 in was && ($2 > was[$1] + cost + 2^19 || (simple && $2 < was[$1] - 2^19)) {print "the charge of", $0, "was", was[$1]}' \
      "$record.charges" "$record.now"
  } >>"$scratch/breaches"
}

tierd() {
  local code=0
  [[ $1 =~ ^(apply|promote|demote)$ && $* != *--dry-run* && $* != *--help* ]] || { "${tierd[@]}" "$@"; return; }
  begin_audit "$1" "$@" --dry-run
  "${tierd[@]}" "$@" || code=$?
  end_audit "$1"
  return $code
}

before_daemon() { begin_audit daemon plan "$pool"; }

check_contract() {
  end_audit daemon
  [[ ! -s $scratch/breaches ]] || cat "$scratch/breaches"
}
