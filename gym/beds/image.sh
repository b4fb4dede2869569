#!/usr/bin/env bash
# image.sh CACHE base|bootable|servers: prints the path of a guest's root tree, once it is built.
# A tree is named after its recipe and its packages, which come from this machine's apt sources.
set -euo pipefail
shopt -s inherit_errexit
cache=$1
layer=$2
# shellcheck source=/dev/null
release=$(. /etc/os-release && echo "$VERSION_CODENAME")

base_packages=(
    systemd systemd-sysv udev dbus dbus-user-session libpam-systemd login kmod dmsetup
    openssh-server openssh-client
    sway gamemode-daemon upower dunst mako-notifier fonts-dejavu-core
    libglib2.0-bin gsettings-desktop-schemas dconf-gsettings-backend dconf-service
    nginx-light nix-bin curl procps python3-minimal ca-certificates tzdata iproute2
)
libraries=(asan ubsan cap-ng cares curl isal jansson nl-route-3 pcre2-8 seccomp smartcols sqlite3
    ssl yaml)
server_packages=(postgresql redis-server)
boot_packages=(systemd-boot grub-efi-amd64-bin grub2-common initramfs-tools e2fsprogs)
# Debian 12's default kernel has no SO_PEERPIDFD.
if [[ $release == bookworm ]]; then
    boot_packages+=(linux-image-6.12-amd64)
else
    boot_packages+=(linux-image-amd64)
fi

# Their packages are named differently in each release, so ask which ones this machine links to.
library_packages() {
    local name files=()
    for name in "${libraries[@]}"; do
        files+=("*/$(basename "$(realpath "$(gcc -print-file-name="lib$name.so")")")")
    done
    dpkg-query -S "${files[@]}" | cut -d: -f1 | sort -u
}

build_base() {
    local sources=/etc/apt/sources.list.d/debian.sources
    [[ -e $sources ]] || sources=/etc/apt/sources.list
    apt-config dump Acquire::{Check-Date,Check-Valid-Until,http,https} >"$1.apt"
    mmdebstrap --quiet --variant=apt --include="${base_packages[*]}" --aptopt="$1.apt" \
        --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/'{doc,man,locale,icons}'/*' \
        "$release" "$1" "$sources"
    rm "$1.apt"

    : >"$1/etc/resolv.conf"
    echo guest >"$1/etc/hostname"
    echo '127.0.0.1 localhost guest' >"$1/etc/hosts"
    systemd-id128 new >"$1/etc/machine-id"
    chroot "$1" useradd --create-home --uid 1000 --shell /bin/sh --password '*' alice
    chroot "$1" useradd --create-home --uid 1001 --shell /bin/sh --password '*' bob
    # A scenario starts what it needs.
    chroot "$1" systemctl --quiet disable nginx.service ssh.service
    rm -f "$1"/etc/systemd/system/timers.target.wants/*
}

# extend_base ROOT PACKAGE…
extend_base() {
    cp -a "$base" "$1"
    # Nothing may start on this machine's network.
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$1/usr/sbin/policy-rc.d"
    # shellcheck disable=SC2016
    DEBIAN_FRONTEND=noninteractive unshare --mount --pid --fork sh -ec '
        for path in /dev /etc/resolv.conf /etc/hosts; do mount --bind $path "$0$path"; done
        mount -t proc proc "$0/proc"
        chroot "$0" apt-get -qq update
        chroot "$0" apt-get -qq install --no-install-recommends "$@" >"$0/install.log" 2>&1 ||
            { tail "$0/install.log"; exit 1; }
        chroot "$0" apt-get clean' "$@"
    rm "$1/install.log" "$1/usr/sbin/policy-rc.d"
}

build_bootable() {
    extend_base "$1" "${boot_packages[@]}"
    rm -f "$1"/etc/systemd/system/*.wants/e2scrub*
}

build_servers() {
    extend_base "$1" "${server_packages[@]}"
    chroot "$1" systemctl --quiet disable postgresql.service redis-server.service
}

# tree LAYER PACKAGE…
tree() {
    local path
    path=$cache/$1-$(echo "$release $* $(declare -f "build_$1")" | sha256sum | cut -c-12)
    [[ -d $path ]] || (
        flock 9
        [[ ! -d $path ]] || exit 0
        echo "Building the $1 guest image, once, in $path"
        rm -rf --one-file-system "$path.new"
        "build_$1" "$path.new"
        mv "$path.new" "$path"
    ) 9>"$path.lock" >&2
    echo "$path"
}

mapfile -t -O ${#base_packages[@]} base_packages < <(library_packages)
base=$(tree base "${base_packages[@]}")
case $layer in
base) echo "$base" ;;
bootable) tree bootable "${boot_packages[@]}" "$base" ;;
servers) tree servers "${server_packages[@]}" "$base" ;;
esac
