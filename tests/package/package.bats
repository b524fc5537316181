#!/usr/bin/env bats
# tierd as it is shipped.
load ../lib/tierd

# Converges a pool with the package, installed where it was built.
converges_in_root() {
  chroot "$scratch/root" sh -c 'dpkg -i /tierd_*.deb'
  exits 0 chroot "$scratch/root" tierd --version
  pool=$scratch/root/mnt
  common_pool
  chroot "$scratch/root" tierd init /mnt --write
  says "$(chroot "$scratch/root" tierd plan)" 'to devids 3,4'
  chroot "$scratch/root" tierd apply
  metadata_on 3 4
  chroot "$scratch/root" /etc/kernel/postinst.d/tierd no-such-kernel
}

# exposure_is_within TENTHS UNIT
exposure_is_within() { exits 0 chroot "$scratch/system" systemd-analyze security --offline=true --threshold="$1" "$2"; }

@test "on Debian 13 the package builds with no network, and converges a pool" {
  exits 0 tests/package/build trixie "$scratch"
  converges_in_root
}

@test "on Debian 12 it is also lintian-clean, and the sandboxed service works under systemd" {
  exits 0 tests/package/build bookworm "$scratch"
  lintian --allow-root --fail-on error,warning "$scratch"/root/tierd_*.changes
  converges_in_root

  cp -a "$(tests/package/root service)" "$scratch/system"
  cp "$scratch"/root/tierd_*.deb "$scratch/system/tierd.deb"
  cp tests/package/service-guest tests/lib/judge.bash "$TIERD_BUILD"/{workload,file-user} "$scratch/system"
  cp tests/package/service-guest.service "$scratch/system/etc/systemd/system"
  chroot "$scratch/system" sh -ec 'dpkg -i /tierd.deb; systemctl enable service-guest; systemctl mask getty.target'
  # The target is 3.0, and the unit misses it by the one system call that tracks heat. Nothing else may add to it.
  exposure_is_within 32 /lib/systemd/system/tierd.service
  sed 's/ perf_event_open//' "$scratch/system/lib/systemd/system/tierd.service" >"$scratch/system/without-heat.service"
  exposure_is_within 30 /without-heat.service
  mkfs.ext4 -q -d "$scratch/system" "$scratch/image" 2G
  cp --sparse=always "$scratch/image" "$scratch/fresh-image"
  tests/vm/boot --system "$scratch/fresh-image" stock-6.12 /service-guest files
  tests/vm/boot --keep "$scratch" --system "$scratch/image" experimental /service-guest first
  tests/vm/boot --keep "$scratch" --system "$scratch/image" experimental /service-guest second
}

@test "a clone builds and installs under any prefix, and converges a pool" {
  mkdir "$scratch/origin"
  cp -r CMakeLists.txt daemon etc man policies "$scratch/origin"
  git -C "$scratch/origin" init -q
  git -C "$scratch/origin" add .
  git -C "$scratch/origin" -c user.name=test -c user.email=test@example.org commit -qm snapshot
  git clone -q "file://$scratch/origin" "$scratch/clone"
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$scratch
  cmake -S "$scratch/clone" -B "$scratch/clone/build" -DCMAKE_BUILD_TYPE=None >/dev/null
  cmake --build "$scratch/clone/build" -j 2 >/dev/null
  DESTDIR=$scratch/staged cmake --install "$scratch/clone/build" --prefix /opt/tierd >/dev/null
  rm -rf "$scratch/clone"
  grep -x 'ExecStart=/opt/tierd/bin/tierd run' "$scratch/staged/opt/tierd/lib/systemd/system/tierd.service"
  ls "$scratch"/staged/{etc/tierd/tierd.yaml,opt/tierd/share/man/man8/tierd.8}
  common_pool
  "$scratch/staged/opt/tierd/bin/tierd" "${tierd[@]:1}" apply "$pool"
  metadata_on 3 4
}
