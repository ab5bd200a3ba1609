# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root" || exit

# Each need is a Debian package and a command that succeeds if the machine has the thing already.
build_needs=(
  'build-essential: command -v cc && command -v c++ && command -v make'
  'cmake: command -v cmake'
  'libopenmpi-dev: command -v mpicc && mpicc -E -include mpi.h -x c /dev/null'
  'openmpi-bin: command -v mpirun'
  'libbenchmark-dev: c++ -E -include benchmark/benchmark.h -x c++ /dev/null'
  'libjansson-dev: has_header jansson.h'
  'libxxhash-dev: has_header xxhash.h'
  'zlib1g-dev: has_header zlib.h'
)

# A build does without it, but the tests do not.
hdf5='libhdf5-dev: command -v h5cc || command -v h5pcc || has_header hdf5.h'

has_header() { cc -E -include "$1" -x c /dev/null; }
is_met() { eval "${1#*:}" >/dev/null 2>&1; }

as_root=()
((EUID == 0)) || as_root=(sudo -n)
can_install() { command -v apt-get >/dev/null && "${as_root[@]}" true 2>/dev/null; }

# install_missing NEED...: with apt where it may; otherwise it prints the command and returns 3.
install_missing() {
  local need missing=()
  for need in "$@"; do
    is_met "$need" || missing+=("${need%%:*}")
  done
  ((${#missing[@]})) || return 0
  if ! can_install; then
    echo "Some packages are missing. Install them, and run this again:" >&2
    echo "  sudo apt-get update && sudo apt-get install ${missing[*]}" >&2
    return 3
  fi
  echo "Installing with apt: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2 || return
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# set_up NEED...: installs those and what a build needs, or exits. It installs HDF5 if it can.
set_up() {
  install_missing "${build_needs[@]}" "$@" || exit
  is_met "$hdf5" || ! can_install || install_missing "$hdf5" || true
}

# configure DIR [CMAKE_OPTION...]
configure() {
  local dir=$1 architectures=()
  shift
  [[ -z ${CMAKE_CUDA_ARCHITECTURES:-} ]] ||
    architectures=("-DCMAKE_CUDA_ARCHITECTURES=$CMAKE_CUDA_ARCHITECTURES")
  cmake -S . -B "$dir" --log-level=WARNING "${architectures[@]}" "$@" >&2
  sed -n 's/^FIELDMARK_CUDA_NOTICE:INTERNAL=\(.\)/\1/p' "$dir/CMakeCache.txt" >&2
}

# build DIR [TARGET]
build() {
  echo "Building in $1" >&2
  cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${2:-all}" |
    { grep -vE 'Built target|Consolidate compiler' || true; } >&2
}
