#!/usr/bin/env bash
# Installs what is missing and runs the tests. Arguments go to cargo test.
set -euo pipefail
cd "$(dirname "$0")/.."

launch/setup.sh --test
cargo test --release --locked "$@"
