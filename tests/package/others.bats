#!/usr/bin/env bats
# The files for other distributions, each under the real tool that reads it.
load ../lib/tierd

in_root() { chroot "$root" "$@"; }

install_in_root() {
  root=$scratch/root
  tests/package/overlay others "$scratch"
  DESTDIR=$root cmake --install "$TIERD_BUILD" --prefix /usr >/dev/null
  examples=$root/usr/share/doc/tierd/examples
  pool=$root/mnt
  common_pool
}

@test "OpenRC starts, reloads and stops the daemon, which converges a pool" {
  install_in_root
  cp "$examples/tierd.openrc" "$root/etc/init.d/tierd"
  mkdir -p "$root"/run/openrc/{daemons,exclusive,options,started,starting,stopping} && touch "$root/run/openrc/softlevel"
  in_root rc-service --nodeps tierd start 3>&-
  eventually 30 grep 'lists 0 filesystems' "$root/var/log/tierd.log"
  echo 'filesystems: [{match: /mnt, mover: {start_delay: 0s}}]' >"$root/etc/tierd/tierd.yaml"
  in_root rc-service --nodeps tierd reload
  eventually 60 metadata_on 3 4
  in_root rc-service --nodeps tierd stop
  eventually 30 grep -x stopped "$root/var/log/tierd.log"
  nothing_left_over
}

@test "pacman and kernel-install have a new kernel checked, and succeed whatever is found" {
  install_in_root
  mkdir -p "$scratch/package/usr/lib/modules/9.9.9" "$root"/etc/{pacman.d/hooks,kernel/install.d}
  echo 'not a kernel' >"$scratch/package/usr/lib/modules/9.9.9/vmlinuz"
  printf '%s\n' 'pkgname = linux' 'pkgver = 9.9.9-1' 'arch = any' >"$scratch/package/.PKGINFO"
  tar -C "$scratch/package" -cf "$root/linux.pkg.tar" .PKGINFO usr
  printf '[options]\nSigLevel = Never\n' >"$root/etc/pacman.conf"
  cp "$examples/95-tierd.hook" "$root/etc/pacman.d/hooks"
  exits 0 in_root pacman -U --noconfirm /linux.pkg.tar
  says "$output" 'Kernel 9.9.9: cannot tell: btrfs'
  [[ $output != *error* ]]

  cp "$examples/95-tierd.install" "$root/etc/kernel/install.d"
  exits 0 in_root kernel-install add 9.9.9 /usr/lib/modules/9.9.9/vmlinuz
  says "$output" 'Kernel 9.9.9: cannot tell: btrfs'
}
