#!/usr/bin/env bash
# The page of --view, in Debian's Chromium. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/../.."

launch/setup.sh --test iproute2 chromium
cargo build --release --locked
tests/python.sh pytest -p no:cacheprovider --quiet tests/view "$@"
