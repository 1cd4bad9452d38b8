#!/usr/bin/env bash
# Runs a Python program of the tests' environment, which it makes if need be, in a network namespace that has only
# loopback. DDS discovery multicasts, and must reach no real robot.
set -euo pipefail
cd "$(dirname "$0")/.."

python=target/python
if ! cmp --silent tests/requirements.txt "$python/requirements.txt"; then
  launch/setup.sh python3-venv iproute2
  /usr/bin/python3 -m venv "$python"
  "$python/bin/pip" install --quiet --requirement tests/requirements.txt
  cp tests/requirements.txt "$python/"
fi

as_root=()
((EUID == 0)) || as_root=(--map-root-user)
export PYTHONDONTWRITEBYTECODE=1
exec unshare --net "${as_root[@]}" sh -c 'ip link set lo up multicast on && exec "$@"' - "$python/bin/$1" "${@:2}"
