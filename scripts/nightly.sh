#!/usr/bin/env bash
# Times what is shipped beside the last good code, stores the run, compares, and draws the history.
#
#   nightly.sh [--sweep] [--accept] [--threshold [KERNEL=]PERCENT]... STORE ARGUMENT...
#
# The arguments go to `launchtune bench`, or with --sweep to `launchtune run`. --accept makes
# tonight's run the new baseline even if it is slower, provided that it is sound. The exit status is
# launchtune's: 1 for a regression. docs/nightly.md describes the store.
set -Eeuo pipefail

say() { printf 'nightly: %s\n' "$*" >&2; }

stop() {
  say "$2"
  exit "$1"
}

# Most commands fail with 1, which would read as a regression.
trap 'stop 3 "line $LINENO of this script failed"' ERR

find_launchtune() {
  local here candidate
  here=$(dirname "${BASH_SOURCE[0]}")
  for candidate in "$here/launchtune" "$here/../build/bin/launchtune"; do
    if [ -x "$candidate" ]; then
      echo "$candidate"
      return
    fi
  done
  echo launchtune
}

# point NAME: moves a link of the store to tonight's run, in one step.
point() {
  ln -sfT "runs/$name" "$store/.$1"
  mv -T "$store/.$1" "$store/$1"
}

# compare BASE OPTION...
compare() { "$launchtune" compare "$1" "$run" "${thresholds[@]}" "${@:2}"; }

# Also what is only in doubt fails here.
beyond_doubt() { compare "$1" --strict >/dev/null 2>&1; }

# Runs a command, and keeps the gravest exit status so far.
status=0
note_status() {
  local code=0
  "$@" || code=$?
  if [ $code -gt $status ]; then status=$code; fi
}

launchtune=${LAUNCHTUNE:-$(find_launchtune)}
command=bench
accept=false
thresholds=()
while [[ ${1:-} == -* ]]; do
  case $1 in
    --sweep) command=run ;;
    --accept) accept=true ;;
    --threshold=*) thresholds+=("$1") ;;
    --threshold)
      thresholds+=("--threshold=${2:-}")
      shift || true
      ;;
    *) set -- ;;
  esac
  shift || true
done
[ $# -ge 2 ] ||
  stop 2 \
    "usage: nightly.sh [--sweep] [--accept] [--threshold [KERNEL=]PERCENT]... STORE ARGUMENT..."
command -v "$launchtune" >/dev/null || stop 3 \
  "cannot find $launchtune; set LAUNCHTUNE to the program"
store=$1
shift

mkdir -p "$store/runs" || stop 3 "cannot write to $store"
exec 9>"$store/.lock"
flock --nonblock 9 || stop 3 "another nightly run is using $store"
for link in latest baseline pinned; do
  if [ -e "$store/$link" ] && [ ! -L "$store/$link" ]; then
    stop 2 "$store/$link should be a link, and has become a folder or a file, as in a copy by zip or \
a CI artifact. Carry the store in a tar file, or replace it with a link to its run in runs/"
  fi
done
for link in baseline pinned; do
  if [ -L "$store/$link" ] && [ ! -f "$store/$link/run.json" ] && ! $accept; then
    stop 2 "the run that $store/$link names is gone; restore it, or start afresh with --accept"
  fi
done
rm -f "$store/latest" # so that nobody publishes yesterday's report as today's

name=$(date -u +%F_%H-%M-%S)
while [ -e "$store/runs/$name" ]; do name+=+; done
run=$store/runs/$name
starts_afresh=$accept
[ -L "$store/baseline" ] || starts_afresh=true
against=()
if [ $command = bench ] && ! $starts_afresh; then
  against=(--against "$store/baseline" --against "$store/pinned")
fi
note_status "$launchtune" "$command" "$@" "${against[@]}" --out "$run" >"$store/log.txt" 2>&1 9>&-
# What the bench has said of the two bases, `compare` says again below, with tonight's thresholds.
if [ ${#against[@]} -gt 0 ] && [ $status -le 2 ] && [ -f "$run/run.json" ]; then status=0; fi
if [ $status -gt 1 ] || [ ! -f "$run/run.json" ]; then
  cat "$store/log.txt" >&2
  stop $((status > 1 ? status : 3)) \
    "launchtune $command left no finished run, so nothing was compared"
fi
mv "$store/log.txt" "$run/log.txt"
point latest

if $starts_afresh; then
  # Held against itself, a run fails only if something is broken, noisy or disturbed.
  if [ $status -ne 0 ] || ! beyond_doubt "$run"; then
    cat "$run/log.txt" >&2
    stop 1 "this run is broken, noisy or disturbed, so it cannot be the baseline"
  fi
  point pinned
  point baseline
  echo "Nothing was compared: $name is now the baseline." | tee "$run/compare.txt" "$run/compare.md"
else
  note_status compare "$store/baseline" >"$run/compare.txt"
  cat "$run/compare.txt"
  [ $status -le 1 ] || stop $status \
    "the runs cannot be compared; if that is meant, start afresh with --accept"
  compare "$store/baseline" --format md >"$run/compare.md" || true
  compare "$store/baseline" --format json >"$run/compare.json" 2>/dev/null || true
  compare "$store/baseline" --format junit >"$run/compare.xml" 2>/dev/null || true
fi

echo
note_status "$launchtune" history "$store/runs" --baseline "$store/pinned" --out \
  "$store/history.html" "${thresholds[@]}"
# Passing is not enough: a slowdown that hid in the noise, or small ones that add up, would become
# the new normal.
if [ $status -eq 0 ] && beyond_doubt "$store/baseline" && beyond_doubt "$store/pinned"; then
  point baseline
else
  say "the baseline stays at $(readlink "$store/baseline")"
fi
exit $status
