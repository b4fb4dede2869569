#!/usr/bin/env bash
# The emulated machine's disks.
#   qemu-disks.sh cached CACHE TREE         prints a folder with root.img, vmlinuz and initrd.img
#   qemu-disks.sh LOADER FOLDER TREE OPTIONS  makes systemd-boot's or grub's disks, here
set -euo pipefail
shopt -s inherit_errexit
tree=$3

# Debian's own initrd takes an emulated machine longer than all the rest of its boot.
make_initrd() {
    local version module name
    version=$(ls "$tree/usr/lib/modules")
    mkdir -p initrd/{bin,dev,proc,root,usr/lib,modules}
    cp "$tree"/usr/lib/klibc/bin/{sh,cat,insmod,mount,run-init,sleep} initrd/bin
    cp "$tree"/usr/lib/klibc-*.so initrd/usr/lib
    ln -s usr/lib initrd/lib
    chroot "$tree" modprobe -S "$version" --show-depends -a crc32c_generic virtio_pci virtio_blk \
        virtio_console ext4 vfat nls_cp437 nls_ascii efivarfs i6300esb autofs4 |
        awk '$1 == "insmod" && !seen[$2]++ { print $2 }' >modules
    while read -r module; do
        name=$(basename "$module" .xz)
        xz -dcf "$tree$module" >"initrd/modules/$name"
        echo "insmod /modules/$name 2>/dev/null"
    done <modules >initrd/load
    cat >initrd/init <<'INIT'
#!/bin/sh
mount -t proc proc /proc
mount -t devtmpfs dev /dev
read -r options </proc/cmdline
echo
echo -n "booting: "
cat /proc/cmdline
. /load
until mount -t ext4 /dev/vda /root; do sleep 1; done
case $options in
*gym.boot=vfat*) mount -t vfat /dev/vdb /root/boot ;;
*gym.boot=ext4*) mount -t ext4 /dev/vdc /root/boot ;;
esac
mount -o move /dev /root/dev
mount -o move /proc /root/proc
exec run-init /root "${gym_init:-/sbin/init}"
INIT
    chmod +x initrd/init
    (cd initrd && find . | cpio --quiet -o -H newc) >initrd.img
    rm -r initrd modules
}

make_cached() {
    local folder
    folder=$1/qemu-$({ echo "$tree" && cat "$0"; } | sha256sum | cut -c-12)
    [[ -d $folder ]] || (
        flock 9
        [[ ! -d $folder ]] || exit 0
        rm -rf "$folder.new"
        mkdir "$folder.new"
        cd "$folder.new"
        cp "$tree"/boot/vmlinuz-* vmlinuz
        make_initrd
        mke2fs -q -t ext4 -d "$tree" root.img 4G
        mv "$folder.new" "$folder"
    ) 9>"$folder.lock" >&2
    echo "$folder"
}

make_esp() {
    mkfs.vfat -C esp.img $((160 * 1024)) >/dev/null
    mcopy -s -i esp.img esp/* ::
    cp /usr/share/OVMF/OVMF_VARS_4M.fd vars.fd
}

# As bootctl installs it, with no default in loader.conf.
make_systemd_boot() {
    mkdir -p esp/EFI/BOOT esp/loader/entries
    cp "$tree/usr/lib/systemd/boot/efi/systemd-bootx64.efi" esp/EFI/BOOT/BOOTX64.EFI
    cp "$1"/{vmlinuz,initrd.img} esp
    echo '#timeout 3' >esp/loader/loader.conf
    printf '%s\n' 'title Debian' 'linux /vmlinuz' 'initrd /initrd.img' "options $2 gym.boot=vfat" \
        >esp/loader/entries/debian.conf
    make_esp
}

# As Debian installs it, with /boot on ext4.
make_grub() {
    mkdir -p esp/EFI/{BOOT,debian} boot/grub
    cp "$tree/usr/lib/grub/x86_64-efi/monolithic/grubx64.efi" esp/EFI/BOOT/BOOTX64.EFI
    cp "$1"/{vmlinuz,initrd.img} boot
    cat >esp/EFI/debian/grub.cfg <<'STUB'
search --label boot --set root
set prefix=($root)/grub
configfile $prefix/grub.cfg
STUB
    {
        printf '%s\n' 'set default=0' 'set timeout=0' 'menuentry Debian {' \
            "linux /vmlinuz $2 gym.boot=ext4" 'initrd /initrd.img' '}'
        sh "$tree/etc/grub.d/41_custom"
    } >boot/grub/grub.cfg
    mke2fs -q -t ext4 -L boot -d boot boot.img 160M
    make_esp
}

case $1 in
cached) make_cached "$2" ;;
systemd-boot) make_systemd_boot "$2" "$4" ;;
grub) make_grub "$2" "$4" ;;
esac
