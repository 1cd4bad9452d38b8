#!/usr/bin/env bash
# Installs what is missing, builds roadseg and runs the demo drive.
set -euo pipefail
cd "$(dirname "$0")/.."

launch/setup.sh
overlay=target/demo/overlay.mp4
cargo run --release --locked -- run demo --overlay "$overlay" --overwrite
echo "Open $PWD/$overlay in a browser or a video player."
