#!/usr/bin/env bash
# Usage: ranks.sh BACKEND RANKS PROGRAM [ARGUMENT...]. Runs a built program on that many ranks.
set -euo pipefail
backend=$1 ranks=$2
shift 2
# shellcheck source=verify/tests/program/needs.sh
source "$(dirname "${BASH_SOURCE[0]}")/needs.sh"

# The leak suppressions need whole stacks, since Open MPI unloads its plug-ins.
export OMP_NUM_THREADS=1 ASAN_OPTIONS=${ASAN_OPTIONS:-}:fast_unwind_on_malloc=0
# What lets Open MPI 4 and 5 run more ranks than there are cores. MPICH refuses their options.
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_mpi_yield_when_idle=1
exec mpirun --bind-to none -np "$ranks" "$@"
