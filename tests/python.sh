#!/usr/bin/env bash
# Runs a Python program of the tests' environment, which it makes if need be, with no network but loopback.
set -euo pipefail
cd "$(dirname "$0")/.."

python=target/python
if ! cmp --silent tests/requirements.txt "$python/requirements.txt"; then
  launch/setup.sh python3-venv iproute2
  /usr/bin/python3 -m venv "$python"
  "$python/bin/pip" install --quiet --requirement tests/requirements.txt
  cp tests/requirements.txt "$python/"
fi

exec tests/isolated.sh "$python/bin/$1" "${@:2}"
