#!/usr/bin/env bash
#SBATCH --job-name=fieldmark
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=01:00:00
#
# Verifies the distributed kernels on a Slurm allocation with a GPU for each task, sweeps the suite
# decompositions from one rank to all, and prints the best choices. The files go to fieldmark-JOB.
# The job fails if a case fails or is skipped. Arguments go to the sweep. docs/clusters.md has more.
#
#   FIELDMARK             the program (build/bin/fieldmark)
#   FIELDMARK_TRANSPORTS  transports that must work, such as staged,nccl (all that the cluster has)
#   FIELDMARK_VERIFY      what to verify first: patterns and options
#                         ('grid.* rows.* sparse.* particles.*')
#   FIELDMARK_GPUS        how many distinct GPUs must take part (one for each task)
#   SLURM_MPI_TYPE        such as pmix, where srun needs it
set -euo pipefail

program=${FIELDMARK:-build/bin/fieldmark}
out=fieldmark-${SLURM_JOB_ID:?submit this with sbatch}
tasks=${SLURM_NTASKS:?give sbatch --ntasks or --ntasks-per-node}
gpus=${FIELDMARK_GPUS:-$tasks}
read -ra kernels <<<"${FIELDMARK_VERIFY:-grid.* rows.* sparse.* particles.*}"
arguments=("$@")

run=(srun --kill-on-bad-exit "--cpus-per-task=${SLURM_CPUS_PER_TASK:-1}" "$program")
guards=(--timeout 600)
[[ $gpus == 0 ]] || guards+=(--require-gpus "$gpus")
status=0 # of the first step that failed
remarks=()

# fail CODE REMARK
fail() {
  ((status)) || status=$1
  remarks+=("$2")
}

# Sets `transports` to those that work here. One that the cluster lacks is named, but is no failure.
find_transports() {
  local choices name code log reason
  choices=$("$program" list grid.ghost_get | awk '$1 == "transport" { print $NF }')
  transports=auto
  for name in ${choices//,/ }; do
    [[ $name != auto ]] || continue
    code=0 log=$out/transport-$name.txt
    "${run[@]}" run grid.ghost_get --set shape=64x64x64 --set "transport=$name" "${guards[@]}" \
      &>"$log" || code=$?
    reason=$(awk '/^SKIP / { getline; sub(/^ +/, ""); print; exit }' "$log")
    if [[ $reason && $name != staged ]]; then
      remarks+=("Left out: the transport $name, which this cluster lacks: $reason")
    elif ((code == 0)); then
      transports+=,$name
    else
      cat "$log"
      fail "$code" "The transport $name failed with exit code $code; see $log"
      [[ $name != staged ]] || exit # it needs nothing but MPI, so nothing else would run
    fi
  done
}

# Adds a setting to `sweep`, unless the job's arguments set that axis.
set_by_default() {
  local word
  for word in "${arguments[@]}"; do
    [[ ${word,,} =~ ^(--set=)?\ *$1\ *= ]] && return
  done
  sweep+=(--set "$1=$2")
}

# However the job ends, it reports on what it has.
finish() {
  local code=$? file files=()
  ((status)) || status=$code
  for file in "$out"/{bench,verify}.json; do
    [[ ! -f $file ]] || files+=("$file")
  done
  if ((${#files[@]})); then
    "$program" report "${files[@]}" --out "$out/report" || fail $? "The report failed."
  fi
  {
    [[ ! -f $out/bench.json ]] || "$program" report "$out/bench.json" || true # it may hold no sweep
    ((${#remarks[@]} == 0)) || printf '%s\n' "${remarks[@]}"
  } | tee "$out/best.txt"
  exit "$status"
}

mkdir -p "$out"
rm -rf "$out"/{bench.json,verify.json,report} # a job that is requeued keeps its number
trap finish EXIT
trap 'fail 143 "The job was cancelled, or ran out of time."; exit' TERM

"${run[@]}" info | tee "$out/info.txt"
transports=${FIELDMARK_TRANSPORTS:-}
[[ $transports ]] || find_transports

backend=$(awk '/^Default back end/ { print $NF }' "$out/info.txt")
"${run[@]}" verify "${kernels[@]}" --set "backend=$backend" --set "transport=$transports" \
  --strict "${guards[@]}" --out "$out/verify.json" ||
  fail $? "The verification failed with exit code $?."

sweep=(--suite decompositions)
set_by_default ranks "1..$tasks,$tasks"
set_by_default transport "$transports"
"${run[@]}" bench "${sweep[@]}" --strict "${guards[@]}" --out "$out/bench.json" "$@" \
  >"$out/bench.txt" || fail $? "The sweep failed with exit code $?; see $out/bench.txt"
