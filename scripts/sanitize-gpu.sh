#!/usr/bin/env bash
# Usage: sanitize-gpu.sh [VERIFY_OPTION...]. Verifies the GPU cases under each of compute-sanitizer's
# tools, and exits 1 unless all are clean. FIELDMARK names the program, TOOLS the tools, and SHARDS
# how many processes share the cases.
set -euo pipefail

program=${FIELDMARK:-$(dirname "${BASH_SOURCE[0]}")/../build/bin/fieldmark}
read -ra tools <<<"${TOOLS:-memcheck initcheck synccheck racecheck}"
shards=${SHARDS:-4}
if [[ ! $shards =~ ^[1-9][0-9]*$ ]]; then
  echo "SHARDS is '$shards', but it must be a positive number" >&2
  exit 2
fi
# An overrun into a guard band or into the next allocation would look valid to memcheck. So the
# guard bands are left out, and memcheck keeps this gap after each allocation.
padding_bytes=4096
# The shards share the host's cores, where a thread that spins would take another shard's core.
export OMP_WAIT_POLICY=passive
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT

# A tool spends much of its time on the host, so a few shards run at once. The tools take turns,
# because racecheck's long kernels would hold up the others.
status=0
for tool in "${tools[@]}"; do
  case $tool in
  memcheck) options=(--padding "$padding_bytes") ;;
  racecheck) options=(--kernel-name-exclude kns=cusparse) ;; # It finds hazards in cuSPARSE itself.
  *) options=() ;;
  esac
  jobs=()
  for ((shard = 1; shard <= shards; shard++)); do
    compute-sanitizer --tool "$tool" --error-exitcode 1 "${options[@]}" "$program" verify \
      --set backend=cuda --no-guards --shard "$shard/$shards" "$@" >"$logs/$shard" 2>&1 &
    jobs[shard]=$!
  done
  for ((shard = 1; shard <= shards; shard++)); do
    if wait "${jobs[shard]}"; then
      echo "$tool, shard $shard, is clean: $(grep ' passed, ' "$logs/$shard")"
    else
      status=1
      echo "$tool, shard $shard, is not clean:"
      grep -v ' pass$\| left: ' "$logs/$shard" | head -n 40 || true
    fi
  done
done
exit "$status"
