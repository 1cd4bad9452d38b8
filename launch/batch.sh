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
command -v roadseg >/dev/null || { echo "roadseg is not on the PATH; install it first" >&2 && exit 2; }
list=$1
export out=$2
shift 2

# The checksum keeps apart recordings of the same name.
folder_of() {
  echo "$out/$(basename -- "$1")-$(realpath -m -- "$1" | cksum | cut -d' ' -f1)"
}

# A file's name must not be taken for the demo, a camera or a pipe.
source_of() {
  if [[ -e $1 && $1 != /* ]]; then echo "./$1"; else printf '%s\n' "$1"; fi
}

# What a result depends on: the flags, and the size and time of each file that the run reads.
job_of() {
  printf '%s\n' "${@:1:$#-1}"
  roadseg run --list-inputs "${@:1:$#-1}" -- "$(source_of "${*: -1}")" 2>/dev/null || echo 'it cannot start'
}

# A run that a signal stops also ends with status 0, so only its summary can tell.
# The job file ends with the summary that it belongs to.
is_done() {
  local folder
  folder=$(folder_of "${*: -1}")
  grep -qs '"complete":true' -- "$folder/summary.json" &&
    { job_of "$@" && cat -- "$folder/summary.json"; } | cmp --silent -- - "$folder/job"
}

run_one() (
  local recording=${*: -1} folder job earlier summary word last='' flags=() own='^--(overlay|mcap|record|probability)$'
  folder=$(folder_of "$recording")
  mkdir -p -- "$folder"
  # A recording that two tasks were given is run by the first, and found done by the second.
  exec 9>>"$folder/log"
  flock 9 || true
  is_done "$@" && return
  for word in "${@:1:$#-1}"; do
    if [[ $last =~ $own ]]; then
      word=$folder/$(basename -- "$word")
    elif [[ $word == *=* && ${word%%=*} =~ $own ]]; then
      word=${word%%=*}=$folder/$(basename -- "${word#*=}")
    fi
    flags+=("$word") last=$word
  done
  job=$(job_of "$@")
  earlier=$(cat -- "$folder/summary.json" 2>/dev/null || true)
  roadseg run --overwrite --masks="$folder/masks" --report="$folder/report.jsonl" --summary="$folder/summary.json" \
    "${flags[@]}" -- "$(source_of "$recording")" 2>"$folder/log" || true
  # A run that could not start has left the earlier results, which still belong to the earlier job.
  summary=$(cat -- "$folder/summary.json" 2>/dev/null || true)
  [[ $summary == "$earlier" ]] || printf '%s\n' "$job" "$summary" >"$folder/job"
  is_done "$@"
)
export -f folder_of source_of job_of is_done run_one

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
jobs=${JOBS:-50%}
[[ $jobs =~ ^[0-9]+%?$ ]] || { echo "JOBS is $jobs; give a number, or a share of the cores such as 50%" >&2 && exit 2; }
[[ $jobs != *% ]] || jobs=$((($(nproc) * ${jobs%'%'} + 99) / 100))
printf '%s\0' "${recordings[@]}" | xargs --null --max-args=1 --max-procs="$jobs" bash -c 'run_one "$@"' batch "$@" || true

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
