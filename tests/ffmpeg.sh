#!/usr/bin/env bash
# Builds against other versions of FFmpeg than this computer's, and runs the tests that use libav or SQLite.
# `tests/ffmpeg.sh [4.4] [7]`. 4.4 comes with SQLite 3.37, as on Ubuntu 22.04. Needs micromamba, for conda-forge's builds.
set -euo pipefail
cd "$(dirname "$0")/.."

command -v micromamba >/dev/null || { echo "Install micromamba first: https://mamba.readthedocs.io" >&2 && exit 2; }
launch/setup.sh
# A folder of its own, so that the usual build stays as it is.
export CARGO_TARGET_DIR=$PWD/target/ffmpeg

prove() (
  prefix=$CARGO_TARGET_DIR/libraries-$1
  [[ -x $prefix/bin/ffmpeg ]] ||
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${@:2}"
  export FFMPEG_DIR=$prefix SQLITE3_LIB_DIR=$prefix/lib LD_LIBRARY_PATH=$prefix/lib

  cargo test --release --locked --test cli -- bad_input:: images:: live:: outputs:: recording:: sources:: videos::
  tests/python.sh pytest -p no:cacheprovider --quiet tests/ros/test_bags.py
  for library in libavcodec libsqlite3; do
    ldd "$CARGO_TARGET_DIR/release/roadseg" | grep "$library.* => $prefix/"
  done
)

(($#)) || set -- 4.4 7
for version; do
  case $version in
  4.4) prove 4.4 ffmpeg=4.4.2 sqlite=3.37 ;;
  7) prove 7 ffmpeg=7.1 sqlite ;;
  *) echo "$version is neither 4.4 nor 7" >&2 && exit 2 ;;
  esac
  echo "FFmpeg $version: it works."
done
