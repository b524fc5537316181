# In the top folder of the checkout, run: rpmbuild -bb --build-in-place etc/rpm/tierd.spec
# It uses no macro that only some distributions have, and names its libraries as both Fedora and openSUSE provide them.
%global debug_package %{nil}

Name:           tierd
Version:        0.2.0
Release:        1%{?dist}
Summary:        Keep btrfs metadata and busy files on SSDs, and steer reads off slow disks
License:        GPL-2.0-or-later

BuildRequires:  cmake gcc-c++ make scdoc
BuildRequires:  pkgconfig(CLI11) pkgconfig(fmt) pkgconfig(libbtrfsutil) pkgconfig(libsystemd) pkgconfig(libudev)
BuildRequires:  pkgconfig(mount) pkgconfig(nlohmann_json) pkgconfig(sqlite3) pkgconfig(yaml-cpp)
%if 0%{?suse_version}
BuildRequires:  libboost_filesystem-devel libboost_iostreams-devel
Recommends:     btrfsprogs
%else
BuildRequires:  boost-devel
Recommends:     btrfs-progs
%endif
Suggests:       curl smartmontools

%description
For btrfs filesystems that mix SSDs and HDDs, tierd keeps the metadata and the
small, chosen and hot files on the SSDs, and can let new data land there, on an
unpatched kernel. It also finds slow and stalled disks.

%build
CXXFLAGS="${CXXFLAGS:-%{optflags}}" cmake -B build/rpm/cmake -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON -DCMAKE_INSTALL_PREFIX=/usr
cmake --build build/rpm/cmake %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install build/rpm/cmake
rm -r %{buildroot}/etc/kernel
install -D -t %{buildroot}/usr/lib/kernel/install.d %{buildroot}/usr/share/doc/tierd/examples/95-tierd.install
cp -r README.md CHANGELOG.md LICENSE docs/* %{buildroot}/usr/share/doc/tierd

%preun
if [ "$1" = 0 ]; then
  if [ -d /run/systemd/system ]; then systemctl disable --now tierd.service || :; fi
  tierd restore || echo 'tierd: a device may still be shrunk; see /usr/share/doc/tierd/recovery.md' >&2
fi

%postun
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  if [ "$1" != 0 ]; then systemctl try-restart tierd.service || :; fi
fi

%files
%dir /etc/tierd
%dir /etc/tierd/conf.d
%config(noreplace) /etc/tierd/tierd.yaml
/usr/bin/tierd
/usr/lib/kernel/install.d/95-tierd.install
/usr/lib/systemd/logind.conf.d/50-tierd.conf
/usr/lib/systemd/system/tierd.service
/usr/libexec/tierd
/usr/share/bash-completion/completions/tierd
/usr/share/doc/tierd
/usr/share/fish/vendor_completions.d/tierd.fish
/usr/share/man/man5/tierd.yaml.5*
/usr/share/man/man8/tierd.8*
/usr/share/zsh/site-functions/_tierd
