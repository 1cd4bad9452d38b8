#!/usr/bin/env bash
# Installs what is missing of a job's packages in launch/packages.txt, and of any others that are named.
# Usage: setup.sh [--demo | --build | --test] [PACKAGE]...; with no job, that of building.
set -euo pipefail

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu; install the equivalents of launch/packages.txt yourself." >&2
  exit 0
fi

job=build
if [[ ${1-} == --* ]]; then
  job=${1#--}
  shift
fi
list=$(dirname "$0")/packages.txt
grep -qxF "[$job]" "$list" || { echo "--$job is no job; give --demo, --build or --test" >&2 && exit 2; }
mapfile -t wanted < <(awk -v job="[$job]" '/^\[/ { if (last == job) exit; last = $0 } /^[a-z]/' "$list")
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
