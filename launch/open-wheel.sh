#!/usr/bin/env bash
# Builds the wheel that holds the open weights and none of the others. Arguments go to `pip wheel`.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")

# A wheel's terms come from pyproject.toml, so it is built from a copy that has them changed.
copy=$root/target/open-wheel
rm -rf "$copy"
mkdir -p "$copy"
cp -a "$root"/{Cargo.*,LICENSE-*,README.md,roadseg.pyi,benches,docs,examples,src,tests} "$copy"
rm "$copy/src/road/weights.toml"
sed -e 's/^name = "roadseg"/name = "roadseg-open"/' \
  -e 's/LicenseRef-roadseg-non-commercial-weights/CC-BY-4.0/' \
  -e 's/are non-commercial/are CC BY 4.0/' \
  -e 's/^features = \[/module-name = "roadseg"\nfeatures = ["open-weights", /' "$root/pyproject.toml" >"$copy/pyproject.toml"
CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target} python3 -m pip wheel --no-deps "$@" "$copy"
