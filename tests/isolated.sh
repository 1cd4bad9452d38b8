#!/usr/bin/env bash
# Runs a command in a network namespace that has only loopback. DDS discovery multicasts, and must reach no real robot.
set -euo pipefail

as_root=()
((EUID == 0)) || as_root=(--map-root-user)
export PYTHONDONTWRITEBYTECODE=1
exec unshare --net "${as_root[@]}" sh -c 'ip link set lo up multicast on && exec "$@"' - "$@"
