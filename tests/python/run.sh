#!/usr/bin/env bash
# Builds the wheel, installs it into a fresh environment outside the checkout, and tests it there. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/../.."

launch/setup.sh --test python3-venv iproute2
cargo build --release --locked
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
/usr/bin/python3 -m venv "$work/python"
"$work/python/bin/pip" wheel --quiet --no-deps --wheel-dir "$work" .
"$work/python/bin/pip" install --quiet "$work"/roadseg-*.whl mypy opencv-python-headless pytest
export WHEEL_FOLDER=$work
tests/isolated.sh "$work/python/bin/pytest" -p no:cacheprovider --quiet tests/python "$@"
examples=("$PWD"/examples/*.py "$PWD/benches/python_call.py")
cd "$work"
python/bin/python -m mypy.stubtest --ignore-missing-stub roadseg
python/bin/mypy --strict --ignore-missing-imports "${examples[@]}"
