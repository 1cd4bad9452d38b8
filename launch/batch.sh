#!/usr/bin/env bash
# Runs roadseg on many recordings, one process for each, and ends with a summary. Run it again to resume.
#
#   batch.sh LIST OUT [FLAGS OF roadseg run]
#
# LIST has one recording on each line. Each gets a folder in OUT, with masks/, report.jsonl, summary.json and log.
# JOBS sets how many run at once. With TASK=N, or as a task of a Slurm array, only line N is run.
set -euo pipefail
(($# >= 2)) || { sed -n '2,7s/^# \?//p' "$0" >&2 && exit 2; }
list=$1
export out=$2
shift 2

# The checksum keeps apart recordings of the same name.
folder_of() {
  echo "$out/$(basename -- "$1")-$(printf %s "${1%/}" | cksum | cut -d' ' -f1)"
}

# A run that a signal stops also ends with status 0, so only its summary can tell.
is_done() {
  grep -qs '"complete":true' -- "$(folder_of "$1")/summary.json"
}

run_one() {
  local recording=${*: -1} folder
  folder=$(folder_of "$recording")
  is_done "$recording" && return
  mkdir -p -- "$folder"
  roadseg run --overwrite --masks="$folder/masks" --report="$folder/report.jsonl" --summary="$folder/summary.json" \
    "${@:1:$#-1}" -- "$recording" 2>"$folder/log" || is_done "$recording"
}
export -f folder_of is_done run_one

mapfile -t recordings < <(tr -d '\r' <"$list" | awk 'NF && !seen[$0]++')
((${#recordings[@]})) || { echo "$list names no recording" >&2 && exit 2; }
if task=${TASK:-${SLURM_ARRAY_TASK_ID:-}} && [[ $task ]]; then
  recording=$(sed -n "$((task))p" -- "$list" | tr -d '\r')
  [[ -z $recording ]] || run_one "$@" "$recording"
  exit
fi
# Each run keeps about two cores busy. Failures are counted below.
printf '%s\0' "${recordings[@]}" |
  PARALLEL_SHELL=bash parallel --null --quote --jobs "${JOBS:-50%}" run_one "$@" {} || true

whole=0 damaged=0 failed=0
for recording in "${recordings[@]}"; do
  folder=$(folder_of "$recording")
  if ! is_done "$recording"; then
    echo "failed: $recording: $(tail -n 1 -- "$folder/log" 2>&1)"
    ((++failed))
  elif grep -q '"damaged":0,' -- "$folder/summary.json"; then
    ((++whole))
  else
    echo "damaged: $recording"
    ((++damaged))
  fi
done
echo "$whole done, $damaged damaged, $failed failed"
((failed == 0))
