#!/usr/bin/env bash
# Installs what is missing, builds roadseg and lets it drive a simulated car.
set -euo pipefail
cd "$(dirname "$0")/.."

launch/setup.sh --demo
# pkg-config knows OpenCV only as a whole, and the overlay needs just two of its modules.
if ! pkg-config --exists opencv4; then
  export OPENCV_LINK_LIBS=opencv_core,opencv_imgproc OPENCV_LINK_PATHS=/usr/lib
  OPENCV_INCLUDE_PATHS=/usr/include/opencv4,/usr/include/$(g++ -print-multiarch)/opencv4
  export OPENCV_INCLUDE_PATHS
fi
overlay=target/demo/overlay.mp4
cargo run --release --locked --no-default-features --features program -- \
  run demo:car --frames 1200 --overlay "$overlay" --overwrite
echo "Open $PWD/$overlay in a browser or a video player."
