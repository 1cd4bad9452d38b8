#!/usr/bin/env bash
# Cargo's runner for the camera tests: boots Debian's kernel with the vivid and v4l2loopback drivers, and runs its
# arguments there. The machine has no network and sees this computer's files read-only.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
store=$here/../../target/camera-machine
mkdir -p "$store"
cd "$store"

# Unpacks the kernel beside the build rather than installing it, and compiles v4l2loopback against it.
prepare() {
  rm -rf packages boot && mkdir -p packages boot/{bin,drivers}
  local release source
  ((EUID != 0)) || apt-get update -qq
  release=$(apt-cache depends linux-image-amd64 | grep -oPm1 'Depends: linux-image-\K\S+')
  mapfile -t headers < <(apt-cache depends "linux-headers-$release" | grep -oP 'Depends: \Klinux-(headers|kbuild)\S+')
  (cd packages && apt-get download -qq "linux-image-$release" "linux-headers-$release" "${headers[@]}" v4l2loopback-dkms)
  find packages -maxdepth 1 -name '*.deb' -exec dpkg-deb --extract {} packages/files \; -delete

  local files=$PWD/packages/files
  source=$(find "$files/usr/src" -maxdepth 1 -name 'v4l2loopback-*')
  make --silent -f "$files"/usr/src/linux-headers-*-common/Makefile -C "$files/usr/src/linux-headers-$release" M="$source" modules

  depmod --basedir "$files" "$release"
  modprobe --dirname "$files" --set-version "$release" --show-depends --all virtio_pci 9pnet_virtio 9p vivid |
    awk '$1 == "insmod" && !seen[$2]++ { print $2 }' >drivers.txt
  echo "$source/v4l2loopback.ko" >>drivers.txt
  xargs cp -t boot/drivers <drivers.txt
  xargs -n1 basename <drivers.txt >boot/drivers/order
  cp /bin/busybox boot/bin/
  cp "$files/boot/vmlinuz-$release" kernel
  rm -rf packages drivers.txt
}
[[ -f kernel ]] || prepare

cp "$here/init.sh" boot/init
printf '%q ' "$@" >boot/command
(cd boot && find . | cpio --quiet --create --format newc) >initrd

timeout 900 qemu-system-x86_64 -nodefaults -nographic -nic none -serial stdio -no-reboot \
  -machine accel=tcg -cpu Nehalem -smp 2 -m 1G -kernel kernel -initrd initrd \
  -append 'console=ttyS0 loglevel=1 panic=-1 no_timer_check' \
  -fsdev local,id=files,path=/,readonly=on,security_model=none,multidevs=remap \
  -device virtio-9p-pci,fsdev=files,mount_tag=files </dev/null | tr -d '\r' | tee console.txt
grep -qx 'machine: the command succeeded' console.txt
