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

# With no optimisation, and a cache that the two packages share.
copy_checkout() {
  mkdir "$scratch/tierd"
  cp -r CHANGELOG.md CMakeLists.txt LICENSE README.md daemon docs etc man policies "$scratch/tierd"
  export CCACHE_DIR=${TIERD_CACHE:-/var/cache/tierd-tests}/ccache-packages
  install -d -o nobody "$CCACHE_DIR"
  chown -R nobody "$scratch/tierd"
  root=$scratch/root
  tests/package/overlay others "$scratch"
}
as_builder() {
  setpriv --reuid=nobody --regid=nogroup --clear-groups env -C "$scratch/tierd/$1" HOME="$scratch/tierd" CXXFLAGS=-O0 \
    CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR="$scratch/tierd" MAKEFLAGS=-j2 "${@:2}"
}

# works_and_leaves_nothing KERNEL_HOOK REMOVAL...
works_and_leaves_nothing() {
  local path
  for path in "$1" lib/systemd/{system/tierd.service,logind.conf.d/50-tierd.conf} share/man/man{5/tierd.yaml.5,8/tierd.8} \
    share/{bash-completion/completions/tierd,fish/vendor_completions.d/tierd.fish,zsh/site-functions/_tierd,doc/tierd/faq.md}; do
    ls "$root/usr/$path"*
  done
  same "$(in_root tierd --version)" "$(tierd --version)"
  pool=$root/mnt
  common_pool
  echo 'filesystems: [{match: /mnt, data: {writes: true}}]' >"$root/etc/tierd/conf.d/pool.yaml"
  in_root tierd apply
  metadata_on 3 4
  rm "$root/etc/tierd/conf.d/pool.yaml"
  in_root "${@:2}"
  same "$(find "$root"/{usr,etc} "$pool" -xdev -name '*tierd*')" ''
}

@test "the Arch package builds, converges a pool, and is removed whole" {
  copy_checkout
  printf '%s\n' CARCH=x86_64 PKGEXT=.pkg.tar SRCEXT=.src.tar 'BUILDENV=()' 'OPTIONS=(docs emptydirs)' 'CXXFLAGS=-O0' MAKEFLAGS=-j2 >"$scratch/makepkg.conf"
  # makepkg wants a pacman even where it checks no dependencies.
  exits 0 as_builder etc/arch BUILDDIR="$scratch/tierd" PACMAN=true makepkg --nodeps --config "$scratch/makepkg.conf"
  cp "$scratch"/tierd/etc/arch/tierd-*.pkg.tar "$root/package.tar"
  printf '[options]\nSigLevel = Never\n' >"$root/etc/pacman.conf"
  in_root pacman -Udd --noconfirm /package.tar
  says "$(in_root pacman -Q tierd)" "$(tierd --version)-1"
  works_and_leaves_nothing share/libalpm/hooks/95-tierd.hook pacman -R --noconfirm tierd
}

@test "the RPM builds, converges a pool, and is removed whole" {
  copy_checkout
  exits 0 as_builder . rpmbuild -bb --nodeps --build-in-place --define "_dbpath $scratch/tierd/rpmdb" etc/rpm/tierd.spec
  cp "$scratch"/tierd/rpmbuild/RPMS/*/tierd-*.rpm "$root/package.rpm"
  in_root rpm -i --nodeps /package.rpm
  says "$(in_root rpm -q tierd)" "$(tierd --version | tr ' ' -)-1"
  works_and_leaves_nothing lib/kernel/install.d/95-tierd.install rpm -e --nodeps tierd
}
