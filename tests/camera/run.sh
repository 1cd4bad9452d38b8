#!/usr/bin/env bash
# Runs the camera tests against real V4L2 drivers in a virtual machine. Needs Debian on x86-64.
# Arguments go to the test program.
set -euo pipefail
cd "$(dirname "$0")/../.."

launch/setup.sh --test qemu-system-x86 busybox-static kmod cpio v4l-utils
CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=$PWD/tests/camera/machine.sh \
  cargo test --release --locked --test camera -- --test-threads 1 "$@"
