#!/bin/busybox sh
# shellcheck shell=dash
# The first process of the camera tests' virtual machine.
/bin/busybox --install /bin

while read -r driver; do
  case $driver in
    vivid.ko) insmod "/drivers/$driver" node_types=1 num_inputs=1 input_types=0 ;;
    v4l2loopback.ko) insmod "/drivers/$driver" video_nr=7,8,9,10,11,12 max_buffers=4 ;;
    *) insmod "/drivers/$driver" ;;
  esac
done </drivers/order

mkdir /files
mount -t 9p -o ro,trans=virtio,cache=loose,msize=262144 files /files
mount -t devtmpfs none /files/dev
mount -t proc none /files/proc
mount -t sysfs none /files/sys
mount -t tmpfs none /files/run

chroot /files /usr/bin/env PATH=/usr/bin:/usr/sbin TMPDIR=/run bash -o pipefail -c "$(cat /command) 2>&1 | cat" &&
  echo 'machine: the command succeeded'
reboot -f
