#!/usr/bin/env bash
# Runs roadseg on many recordings, one process for each, and ends with a summary. Run it again to resume.
#
#   batch.sh LIST OUT [FLAGS OF roadseg run]
#
# LIST has one recording on each line. Each gets a folder in OUT, with masks/, report.jsonl, summary.json and log.
# The files of --overlay, --mcap, --record and --probability go there too, under the names given.
# JOBS sets how many run at once. With TASK=N, or as a task of a Slurm array, only line N is run.
set -euo pipefail
(($# >= 2)) || { sed -n '2,8s/^# \?//p' "$0" >&2 && exit 2; }
list=$1
export out=$2
shift 2

# The checksum keeps apart recordings of the same name.
folder_of() {
  echo "$out/$(basename -- "$1")-$(realpath -m -- "$1" | cksum | cut -d' ' -f1)"
}

# What a result depends on: the flags, and the size and time of the recording and of each file that they name.
job_of() {
  local word
  printf '%s\n' "${@:1:$#-1}"
  for word; do
    [[ $word != --*=* ]] || word=${word#*=}
    [[ ! -e $word ]] || find -L "$(realpath -- "$word")" -maxdepth 1 -type f -printf '%f %s %Ts\n' | LC_ALL=C sort
  done
}

# A run that a signal stops also ends with status 0, so only its summary can tell.
is_done() {
  local folder
  folder=$(folder_of "${*: -1}")
  grep -qs '"complete":true' -- "$folder/summary.json" && job_of "$@" | cmp --silent -- - "$folder/job"
}

run_one() {
  local recording=${*: -1} folder word last='' flags=() own='^--(overlay|mcap|record|probability)$'
  folder=$(folder_of "$recording")
  is_done "$@" && return
  for word in "${@:1:$#-1}"; do
    if [[ $last =~ $own ]]; then
      word=$folder/$(basename -- "$word")
    elif [[ $word == *=* && ${word%%=*} =~ $own ]]; then
      word=${word%%=*}=$folder/$(basename -- "${word#*=}")
    fi
    flags+=("$word") last=$word
  done
  mkdir -p -- "$folder"
  rm -f -- "$folder/summary.json"
  job_of "$@" >"$folder/job"
  roadseg run --overwrite --masks="$folder/masks" --report="$folder/report.jsonl" --summary="$folder/summary.json" \
    "${flags[@]}" -- "$recording" 2>"$folder/log" || is_done "$@"
}
export -f folder_of job_of is_done run_one

# Windows ends each line with a carriage return, and may start with a byte-order mark.
lines() {
  LC_ALL=C sed 's/\r$//; 1s/^\xef\xbb\xbf//' -- "$list"
}

mapfile -t recordings < <(lines | awk 'NF && !seen[$0]++')
((${#recordings[@]})) || { echo "$list names no recording" >&2 && exit 2; }
if task=${TASK:-${SLURM_ARRAY_TASK_ID:-}} && [[ $task ]]; then
  recording=$(lines | sed -n "$((task))p")
  [[ -z $recording ]] || run_one "$@" "$recording"
  exit
fi
# Each run keeps about two cores busy. Failures are counted below.
printf '%s\0' "${recordings[@]}" |
  PARALLEL_SHELL=bash parallel --null --quote --jobs "${JOBS:-50%}" run_one "$@" {} || true

whole=0 damaged=0 failed=0
for recording in "${recordings[@]}"; do
  folder=$(folder_of "$recording")
  if ! is_done "$@" "$recording"; then
    echo "failed: $recording: $(grep -s -i -m 1 '^ *error' -- "$folder/log" || tail -n 1 -- "$folder/log" 2>&1)"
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
