#!/usr/bin/env bash
# Counts the ARM instructions of one 720p frame of a VIDEO, under qemu. The toolchain needs the target aarch64-unknown-linux-gnu.
set -euo pipefail
video=$(realpath "$1")
cd "$(dirname "$0")/.."

launch/setup.sh --test qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
frames=$(mktemp)
trap 'rm "$frames"' EXIT

# The arguments are the processor and the number of frames. qemu lists each block's instructions once, and names it at each run.
count() {
  ffmpeg -v error -y -i "$video" -frames:v "$2" -s 1280x720 -pix_fmt yuyv422 -f rawvideo "$frames"
  CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -cpu $1 -L /usr/aarch64-linux-gnu -d in_asm,exec,nochain -D /dev/stdout" \
    cargo bench --quiet --locked --no-default-features --target aarch64-unknown-linux-gnu --bench instructions <"$frames" |
    awk '/^0x/ { listed++ } /^Trace/ { if (listed) size[$3] = listed; listed = 0; sum += size[$3] } END { printf "%d", sum }'
}

for processor in cortex-a72 cortex-a76; do
  # The difference leaves out the start and the first frames, and spans five rounds of the network's turns.
  few=$(count $processor 2)
  more=$(count $processor 20)
  echo "$processor: $(((more - few) / 18)) instructions a frame"
done
