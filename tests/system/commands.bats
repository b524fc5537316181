#!/usr/bin/env bats
# The commands as a user meets them.
load ../lib/tierd

@test "status gives the verdict and the next step first, in 80 columns" {
  common_pool
  exits 0 tierd status "$pool"
  same "${output%%$'\n'*}" 'Attention needed.'
  says "$output" "tierd apply $pool"
  holds "$(wc -L <<<"$output") <= 80"
  tierd apply "UUID=${uuid^^}"
  exits 0 tierd status "$pool/kept"
  same "${output%%$'\n'*}" 'All is well.'
  shows '| [.devices[] | .class + " " + .role] | unique' '["hdd prefer-data","ssd prefer-metadata"]'
}

@test "status works without root, and what it cannot know is null" {
  common_pool
  cp "${tierd[0]}" "$scratch/tierd"
  nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups "$scratch/tierd" "${tierd[@]:1}")
  same "$("${nobody[@]}" status "$pool" --json | jq -c '.filesystems[0] | [.placement.misplaced_metadata_bytes, .devices[2].class]')" '[null,"ssd"]'
  exits 1 "${nobody[@]}" apply "$pool"
  says "$output" 'needs root'
}

@test "a label stays text" {
  common_pool
  label=$'a "b" \e[2J é\'; --'
  btrfs filesystem label "$pool" "$label"
  shows .label "$label"
  exits 0 tierd status "LABEL=$label"
  [[ $output != *$'\e'* ]]
}

@test "init writes a config that manages the pool, and never overwrites one" {
  common_pool
  rm "$config"
  exits 0 tierd init "$pool" --write
  exits 0 tierd config check
  exits 0 tierd apply
  metadata_on 3 4
  echo '# mine' >"$config"
  exits 0 tierd init "$pool" --write
  same "$(<"$config")" '# mine'
  shows .managed true
}

@test "apply shows progress on a terminal only" {
  common_pool
  exits 0 script -qec "${tierd[*]} apply $pool" /dev/null
  says "$output" 'moved (0%), about'
  scatter_metadata
  exits 0 tierd apply "$pool"
  [[ $output != *[$'\e\r']* ]]
}

@test "bad usage and a bad config exit 2 and name the cause" {
  exits 2 tierd statsu
  says "$output" 'did you mean `tierd status`'
  exits 2 tierd apply /proc
  says "$output" 'not on a mounted btrfs'
  exits 2 tierd apply
  says "$output" 'lists no filesystem'
  printf 'interval: 1s\nfilesystem: []\n' >"$config"
  exits 2 tierd run
  says "$output" "$config:2: unknown key"
}

@test "each of many devices is traced to its own disk" {
  mapfile -t many < <(yes hdd:1T | head -n 32)
  make_pool raid1/raid1 "${many[@]}"
  add_disks ssd:128G hdd:1T ssd:128G
  btrfs device remove 7 "$pool"
  expected=$(btrfs filesystem show "$pool" | awk '$1 == "devid" {print $2, $NF, $2 == 33 || $2 == 35 ? "ssd" : "hdd"}')
  exits 0 tierd plan "$pool" --json
  same "$(jq -r '.filesystems[0].devices[] | "\(.devid) \(.path) \(.class)"' <<<"$output")" "$expected"
  same "$(jq -c '[.filesystems[0].steps[].to] | unique' <<<"$output")" '[[33,35]]'
}

@test "the program is installed once" {
  use_installed
  same "$(find "$scratch/usr" -type f)" "$scratch/usr/bin/tierd"
  exits 0 "$scratch/usr/bin/tierd" --version
  same "$output" "$(tierd --version)"
}
