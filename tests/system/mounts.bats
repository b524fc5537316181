#!/usr/bin/env bats
# The mounts, mount options and attributes that pools have.
load ../lib/files

is_compressed_with() { says "$(compsize "$2")" "$1"; }

@test "attributes of the pool hinder nothing, and those of a file are honoured" {
  for setting in property +c +C +m +SDAd; do
    fast_pool
    if [[ $setting == property ]]; then btrfs property set "$pool" compression zstd; else chattr "$setting" "$pool"; fi
    exits 0 tierd apply
    on_ssds "$fast"
    umount "$pool"
  done
  fast_pool raid1/raid1 compress=zstd
  manage
  touch "$fast"/{lzo,plain}
  btrfs property set "$fast/lzo" compression lzo
  chattr +m "$fast/plain"
  seq 500000 | tee "$fast/lzo" >"$fast/plain"
  exits 0 tierd promote "$fast"
  on_ssds "$fast"
  exits 0 tierd demote "$fast"
  is_compressed_with lzo "$fast/lzo"
  [[ $(filefrag -e "$fast/plain") != *encoded* ]]
}

@test "under nodatacow and ssd_spread, files move or are skipped at once for the true reason" {
  fast_pool
  manage "data: {fast: [kept/fast], $copies_only}"
  umount "$pool"
  mount_pool nodatacow
  random_file 3M "$fast/new"
  exits 3 tierd apply
  says "$output" "skipped $fast/sub/5000: it has checksums"
  on_ssds "$fast/new"
  on_hdds "$fast/sub"
  writes_nothing exits 3 tierd apply

  umount "$pool"
  mount_pool ssd_spread
  writes_nothing exits 3 tierd apply
  says "$output" 'mounted with `ssd_spread`'
  umount "$pool"
  mount_pool
  exits 0 tierd apply
  on_ssds "$fast"
}

@test "plan and apply name a locked top level or a snapshot of tierd's subvolume, and the cure works" {
  fast_pool
  names() {
    says "$(tierd plan "$pool")" "$1"
    exits 3 tierd apply
    says "$output" "$1"
  }
  for flag in i a; do
    chattr +$flag "$pool"
    names 'chattr -ia'
    chattr -ia "$pool"
  done
  btrfs property set "$pool" ro true
  names 'ro false'
  btrfs property set "$pool" ro false
  exits 0 tierd apply

  btrfs -q subvolume snapshot -r "$pool/.tierd" "$pool/copy"
  random_file 1M "$fast/new"
  sync -f "$pool"
  names "a snapshot of $pool/.tierd"
  follow "$output" 'subvolume delete'
  exits 0 tierd apply
  on_ssds "$fast"
}

@test "a pool that is mounted in several ways has one name, and a mount is found that works" {
  fast_pool
  btrfs -q subvolume snapshot -r "$pool" "$pool/snapshot"
  mkdir "$scratch"/{a,b,c}
  touch "$scratch/f"
  mount --bind "$other/sub/1000001" "$scratch/f"
  mount -o subvol=snapshot "${disks[0]}" "$scratch/a"
  mount --bind -o ro "$pool/kept" "$scratch/b"
  mount --bind "$pool" "$scratch/c"
  mount -t tmpfs hiding "$scratch/c"
  for match in "$pool" "UUID=$uuid"; do
    manage "data: {fast: [$scratch/b/fast, $scratch/f]}"
    sed -i "s|match: .*|match: $match|" "$config"
    start_daemon
    eventually 60 on_ssds "$fast" "$scratch/f"
    same "$(tierd status "UUID=$uuid" --json | jq -r '.filesystems[0].mount')" "$pool"
    stop_daemon
  done
  same "$(grep -c "$scratch/[a-f]:" "$scratch/log" || true)" 0
  exits 0 tierd demote "$scratch/f"
  on_hdds "$scratch/f"

  # Now the only mounts that can be reached are read-only.
  umount "$scratch/c" "$scratch/a" "$scratch/f"
  mount -t tmpfs hiding "$scratch/c"
  mount -t tmpfs hiding "$pool"
  exits 3 tierd promote "$scratch/b/other"
  says "$output" 'read-only'
}

@test "a relative path keeps its meaning beside another mount, or its ambiguity is named" {
  fast_pool
  btrfs -q subvolume create "$pool/@"
  random_file 1M "$pool/@/vm/image"
  umount "$pool"
  mount_pool subvol=@
  mkdir "$scratch/m"
  mount -o subvolid=5 "${disks[0]}" "$scratch/m"
  manage 'data: {fast: [vm]}'
  sed -i "s|match: .*|match: UUID=$uuid|" "$config"
  exits 0 tierd apply
  on_ssds "$pool/vm"
  random_file 1M "$scratch/m/vm/image"
  exits 3 tierd apply
  says "$output" "could be $scratch/m/vm or $pool/vm"
  on_hdds "$scratch/m/vm"
}

@test "a path that is both fast and slow, a pattern and a link are named" {
  fast_pool
  for slow in "$pool/kept/fast" ./kept/fast/ kept/other/../fast; do
    manage "data: {fast: [kept/fast], slow: [$slow]}"
    exits 2 tierd config check
    says "$output" 'both fast and slow'
  done
  manage "data: {slow: ['kept/*']}"
  exits 2 tierd config check
  says "$output" 'is a pattern'

  mkdir "$scratch/again"
  mount --bind "$pool/kept" "$scratch/again"
  manage "data: {fast: [kept/fast], slow: [$scratch/again/fast]}"
  exits 3 tierd apply
  says "$output" '`data.slow` lists it too'
  ln -s "$pool/kept" "$scratch/home"
  ln -s kept "$pool/link"
  for path in "$scratch/home/fast" link/fast; do
    manage "data: {fast: [$path]}"
    exits 3 tierd apply
    says "$output" "If you mean $fast, list that"
  done
  on_hdds "$fast"
}

@test "no program that a user names like snapper or bees holds up a move" {
  fast_pool
  for name in snapper bees; do
    cp /bin/sleep "$scratch/$name"
    chmod u+s "$scratch/$name"
    in_background setpriv --reuid nobody sh -c 'exec "$0" 600 <"$1"' "$scratch/$name" "$pool"
  done
  start_daemon
  eventually 60 on_ssds "$fast"
  metadata_on 3 4
}

@test "a walk of many folders ends at a pause, and none begins during one" {
  fast_pool
  mkdir -p "$fast"/{1..40}/{1..50}
  faulty wait ioctl 300
  in_background "${faulty[@]}" run &>>"$scratch/log"
  eventually 60 awk 'END {exit NR < 300}' "$scratch/calls"
  tierd pause "$pool"
  touch "$scratch/calls.go"
  eventually 60 logged 'blocked: moves are paused'
  holds "$(wc -l <"$scratch/calls") < 2000"
  tierd resume "$pool"
  eventually 60 on_ssds "$fast"
}
