#!/usr/bin/env bash
# Usage: test-launchers.sh [openmpi4] [openmpi5] [mpich] [slurm]. Without a name, it takes all.
# Runs the tests that involve MPI under each MPI, and the job scripts under a real Slurm, on the
# host back end. Open MPI 4 and Slurm are the system's; the others come from conda-forge, for
# which it needs micromamba. Slurm needs root or sudo. It builds in build/launchers.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

launchers=("$@")
(($#)) || launchers=(openmpi4 openmpi5 mpich slurm)
declare -A conda_package=([openmpi5]=openmpi=5 [mpich]=mpich=4)
mpi_tests='^((library|verify|self_test)_(ranks_[0-9]+|over_tcp)|files_through_romio|docs|program_[a-z]+)\.host$'

# Runs a command with an MPI first on the path, and its traffic kept to this machine.
with_mpi() {
  PATH=$root/build/launchers/$1/mpi/bin:$PATH MPICH_CC=cc OMPI_CC=cc \
    UCX_TLS=self,sm HYDRA_IFACE=lo PRTE_MCA_if_include=lo "${@:2}"
}

build_with() {
  local home=$root/build/launchers/$1 package=${conda_package[$1]:-}
  if [[ $package && ! -x $home/mpi/bin/mpirun ]]; then
    command -v micromamba >/dev/null ||
      { echo "$1 needs micromamba: https://mamba.readthedocs.io" >&2 && exit 3; }
    micromamba create --quiet --yes --prefix "$home/mpi" --override-channels -c conda-forge "$package"
  fi
  with_mpi "$1" configure "$home/build" -DFIELDMARK_CUDA=OFF -DFIELDMARK_TESTS=ON \
    "-DMPI_C_COMPILER=$(with_mpi "$1" command -v mpicc)"
  with_mpi "$1" build "$home/build"
  [[ $1 != mpich ]] ||
    cc -O2 -shared -fPIC verify/tests/program/yielding_ucx.c -o "$home/build/bin/yielding_ucx.so"
}

# Only some of the program's tests start ranks.
test_mpi() {
  local dir=build/launchers/$1/build lone preload=
  lone=$(grep -LE 'mpirun|\branks=[0-9a-z]' verify/tests/program/test_*.py |
    sed -E 's/.*test_(.*)\.py/^program_\1\\./' | paste -sd '|')
  if [[ $1 == mpich ]]; then
    preload=$root/$dir/bin/yielding_ucx.so
    lone+='|over_tcp|romio' # these set parameters of Open MPI's
  fi
  "$dir/bin/fieldmark" info | grep '^MPI'
  LD_PRELOAD=$preload with_mpi "$1" ctest --test-dir "$dir" --output-on-failure --no-tests=error \
    --tests-regex "$mpi_tests" --exclude-regex "$lone"
}

test_slurm() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo -n)
  "${as_root[@]}" scripts/local-slurm.sh verify/tests/program/under_slurm.sh \
    "$root"/build/launchers/{openmpi4,mpich}/build/bin &&
    "${as_root[@]}" scripts/local-slurm.sh verify/tests/program/fleet_under_slurm.sh \
      "$root/build/launchers/openmpi4/build/bin"
}

set_up 'gnuplot-nox: command -v gnuplot' 'libcmocka-dev: has_header cmocka.h' \
  'python3-numpy: python3 -c "import numpy" || /usr/bin/python3 -c "import numpy"' \
  'python3-scipy: python3 -c "import scipy" || /usr/bin/python3 -c "import scipy"'

failed=()
for launcher in "${launchers[@]}"; do
  echo "== $launcher"
  case $launcher in
  openmpi4 | openmpi5 | mpich)
    build_with "$launcher"
    test_mpi "$launcher" || failed+=("$launcher")
    ;;
  slurm)
    set_up 'slurmctld: test -x /usr/sbin/slurmctld' 'slurmd: test -x /usr/sbin/slurmd' \
      'slurm-client: command -v sbatch' 'munge: test -x /usr/sbin/munged' 'iproute2: test -x /bin/ip'
    build_with openmpi4
    build_with mpich
    test_slurm || failed+=(slurm)
    ;;
  *) echo "There is no launcher $launcher; there are openmpi4, openmpi5, mpich and slurm." >&2 && exit 2 ;;
  esac
done
((${#failed[@]} == 0)) || { echo "Failed: ${failed[*]}" >&2 && exit 1; }
echo "Passed: ${launchers[*]}"
