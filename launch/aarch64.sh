#!/usr/bin/env bash
# Cross-builds for 64-bit ARM, into target/aarch64/: the wheel and the Debian package, or those named (wheel, deb).
# It needs Debian 12, Rust's target aarch64-unknown-linux-gnu and, for the package, cargo-deb.
set -euo pipefail
cd "$(dirname "$0")/.."

target=aarch64-unknown-linux-gnu
out=$PWD/target/aarch64
if [[ ! -d $(rustc --print target-libdir --target $target) ]]; then
  echo "Rust lacks the target; run: rustup target add $target" >&2 && exit 2
fi
launch/setup.sh --demo g++-aarch64-linux-gnu mmdebstrap python3-venv
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
mkdir -p "$out"

build_wheel() {
  /usr/bin/python3 -m venv "$out/python"
  "$out/python/bin/pip" install --quiet 'maturin>=1.9,<2'
  "$out/python/bin/maturin" build --release --target $target --out "$out"
}

build_deb() {
  local root=$out/sysroot
  local libraries=$root/usr/lib/aarch64-linux-gnu
  # ARM's libraries are only unpacked, so this computer's own stay as they are.
  if [[ ! -d $root ]]; then
    rm -rf "$root.new"
    mmdebstrap --quiet --variant=extract --architectures=arm64 \
      --include=libavformat-dev,libswscale-dev,libopencv-calib3d-dev,libsqlite3-dev bookworm "$root.new"
    # Those of C and C++ are the cross-compiler's.
    rm -f "$root.new"/usr/lib/aarch64-linux-gnu/lib{c,m,dl,rt,pthread,util}.{a,so}
    mv "$root.new" "$root"
  fi
  export PKG_CONFIG_SYSROOT_DIR_aarch64_unknown_linux_gnu=$root PKG_CONFIG_LIBDIR_aarch64_unknown_linux_gnu=$libraries/pkgconfig
  export OPENCV_LINK_LIBS=opencv_core,opencv_imgproc,opencv_calib3d OPENCV_LINK_PATHS=$libraries
  export OPENCV_INCLUDE_PATHS=$root/usr/include/opencv4,$root/usr/include/aarch64-linux-gnu/opencv4
  export BINDGEN_EXTRA_CLANG_ARGS_aarch64_unknown_linux_gnu=-I/usr/aarch64-linux-gnu/include
  cargo rustc --release --locked --target $target --bin roadseg -- -C link-arg=-Wl,--allow-shlib-undefined
  cargo deb --no-build --variant aarch64 --target $target --output "$out/"
}

(($#)) || set -- wheel deb
for package; do
  case $package in
  wheel | deb) "build_$package" ;;
  *) echo "$package is no package; give wheel or deb" >&2 && exit 2 ;;
  esac
done
