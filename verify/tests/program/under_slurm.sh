#!/usr/bin/env bash
# Usage: under_slurm.sh OPEN_MPI_BIN MPICH_BIN, within scripts/local-slurm.sh. Those are folders of
# built programs. Submits scaling.sbatch to two nodes, and tries srun's ways of starting ranks.
set -euo pipefail

open_mpi=$1/fieldmark mpich=$2/fieldmark
script=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)/scripts/scaling.sbatch
cd "$(dirname "${SLURM_CONF:?}")"
export OMP_NUM_THREADS=1 OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_btl_tcp_if_include=lo
export UCX_TLS=self,sm,tcp UCX_NET_DEVICES=lo
export FIELDMARK=$open_mpi FIELDMARK_GPUS=0 SLURM_MPI_TYPE=pmix
quick=(--set shape=16x16x16 --set steps=2 --set cache=warm --no-ceiling --repetitions 2 --repetition-ms 1)

# expect CODE TEXT COMMAND...: the command ends with that code, and writes that text into the log.
expect() {
  local code=0
  : >log
  "${@:3}" &>>log || code=$?
  if [[ $code != "$1" ]] || ! grep -qE -- "$2" log; then
    tail -n 60 log
    echo "FAILED: ${*:3} ended with $code; expected $1, and '$2'"
    exit 1
  fi
  echo "Exit code $1 and '$2', as expected"
}

submit() {
  rm -rf fieldmark-*
  sbatch --wait --quiet --output log --open-mode append --nodes 2 --ntasks-per-node 2 \
    --cpus-per-task 1 --gpus-per-node 0 "$script" "${quick[@]}" "$@"
}

on_two_nodes() { timeout 300 srun --kill-on-bad-exit --nodes 2 --ntasks-per-node 2 "$@"; }

sinfo --version
echo "The whole job, with Open MPI and PMIx"
FIELDMARK_VERIFY='grid.jacobi rows.spmv sparse.stencil --small' \
  expect 0 '^ +4 .*%' submit --set n=1000 --set split=auto,slabs
grep -q '^Rank 3 .*node2' fieldmark-*/info.txt
grep -q 'The best decomposition' fieldmark-*/report/index.html
sed -n '1,12p; /^Left out/p' fieldmark-*/best.txt

export FIELDMARK_VERIFY='grid.launch --small'
echo "MPICH and PMI-1"
LD_PRELOAD=$2/yielding_ucx.so FIELDMARK=$mpich SLURM_MPI_TYPE=pmi2 \
  expect 0 '^ +4 .*%' submit grid.jacobi

echo "A skipped case fails the job, which still writes its report"
FIELDMARK_TRANSPORTS=staged expect 1 'The sweep failed' submit grid.jacobi --set fuse=1,9
grep -q '<li>Skipped' fieldmark-*/report/index.html

echo "A job that is cancelled reports on what it has"
cancel_in_the_sweep() {
  submit grid.jacobi --repetitions 10000 --set ranks=4 &
  for _ in {1..600}; do
    grep -qs unfinished fieldmark-*/bench.json && break
    sleep 0.5
  done
  scancel --name fieldmark
  wait
  while [[ $(squeue --noheader) ]]; do sleep 0.5; done
}
rm -rf fieldmark-*
FIELDMARK_TRANSPORTS=staged expect 0 'was cancelled' cancel_in_the_sweep
grep -q 'the run ended during' fieldmark-*/report/index.html

echo "Tasks that MPI has not joined, and GPUs that are missing"
SLURM_MPI_TYPE=none expect 3 'srun --mpi=pmix' submit
FIELDMARK_GPUS=4 expect 3 'cannot use a GPU' submit

echo "Fresh processes"
expect 0 '2 run.s. are in' on_two_nodes --mpi=pmix "$open_mpi" bench grid.heat "${quick[@]}" --runs 2 --out runs
expect 0 '2 run.s. are in' on_two_nodes --mpi=pmi2 "$mpich" bench grid.heat "${quick[@]}" --runs 2 --out runs
expect 0 '2 run.s. are in' "$open_mpi" bench grid.heat "${quick[@]}" --runs 2 --out runs \
  --launcher 'srun --nodes 2 --ntasks-per-node 2'
