#!/usr/bin/env bash
# The pure library's tests on the NEON path, under qemu. The toolchain needs the target aarch64-unknown-linux-gnu.
set -euo pipefail
cd "$(dirname "$0")/.."

launch/setup.sh qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu"
cargo test --release --locked --no-default-features --target aarch64-unknown-linux-gnu "$@"

# That processor has no dot product, so the network's kernels run again on one that has.
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -cpu cortex-a76 -L /usr/aarch64-linux-gnu"
cargo test --release --locked --no-default-features --target aarch64-unknown-linux-gnu --lib network::integer
