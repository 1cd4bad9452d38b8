#!/usr/bin/env bash
# Fuzzes each parser, or those named, for FUZZ_SECONDS each, with overflow checks on. It needs cargo-fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."

readers=("$@")
((${#readers[@]})) || mapfile -t readers < <(grep -Po '\bname: "\K\w+' tests/properties/readers.rs)
mkdir -p target/fuzz
cp Cargo.lock target/fuzz/
cp tests/fuzz/manifest.toml target/fuzz/Cargo.toml
status=0
for reader in "${readers[@]}"; do
  export READER=$reader CORPUS=$PWD/target/fuzz/corpus/$reader
  mkdir -p "$CORPUS"
  cargo fuzz run --fuzz-dir target/fuzz --target-dir target/fuzz --sanitizer none --debug-assertions readers "$CORPUS" \
    -- -max_total_time="${FUZZ_SECONDS:-60}" -timeout=10 -rss_limit_mb=2048 -artifact_prefix="$CORPUS-" || status=1
done
exit $status
