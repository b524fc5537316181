# shellcheck shell=bash
# What the scripts share. Loading it moves to the top of the checkout.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
export TIERD_CACHE=${TIERD_CACHE:-/var/cache/tierd-tests}

build_packages=(g++ cmake make pkg-config scdoc btrfs-progs libboost-dev libboost-filesystem-dev libboost-iostreams-dev libbtrfsutil-dev
  libcli11-dev libfmt-dev libfuse3-dev libmount-dev libsqlite3-dev libsystemd-dev libudev-dev libyaml-cpp-dev nlohmann-json3-dev)
test_packages=("${build_packages[@]}" attr bats btrfs-compsize busybox-static fish zsh ccache clang-format clang-tidy dbus-daemon e2fsprogs g++-multilib jq libgmock-dev libgtest-dev
  librapidcheck-dev mount nbdkit-plugin-dev ninja-build perl procps shellcheck snapper sqlite3 strace)
vm_packages=(bc bcache-tools bison cpio cryptsetup-bin debian-archive-keyring flex kmod
  libelf-dev libssl-dev dmsetup fdisk nbdkit patch qemu-system-x86 xz-utils)

package_packages=(clang fakeroot git libarchive-tools libclang-rt-dev lintian makepkg mmdebstrap rpm)

need_root() {
  ((EUID == 0)) || { echo "$0 makes loop devices and installs packages: run it with sudo" >&2 && exit 2; }
}

install_packages() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Debian 12 has promtool only in the package of the server, which would start when installed.
fetch_promtool() {
  local folder=$TIERD_CACHE/prometheus
  PATH+=:$folder/usr/bin
  ! command -v promtool >/dev/null || return 0
  mkdir -p "$folder"
  apt-get -qq update
  (cd "$folder" && apt-get -qq -o APT::Sandbox::User=root download prometheus && dpkg-deb -x prometheus_*.deb .)
}

# [target=NAME] build_with_tests FOLDER CMAKE_OPTION...
build_with_tests() {
  export CCACHE_DIR=$TIERD_CACHE/ccache CCACHE_BASEDIR=$PWD
  cmake -B "$1" -G Ninja -DTIERD_TESTS=ON -DTIERD_WERROR=ON -DCMAKE_UNITY_BUILD=ON -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    "${@:2}" >/dev/null
  cmake --build "$1" -j "$(nproc)" --target "${target:-all}" | { grep -v '^\[[0-9]*/[0-9]*\]' || true; }
}
