#!/usr/bin/env bash
# Installs those of launch/packages.txt, and of any packages named as arguments, that are missing.
set -euo pipefail

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu; install the equivalents of launch/packages.txt yourself." >&2
  exit 0
fi

mapfile -t wanted < <(grep -Ev '^(#|$)' "$(dirname "$0")/packages.txt")
missing=()
for package in "${wanted[@]}" "$@"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

echo "Installing the missing system packages with apt-get: ${missing[*]}" >&2
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
