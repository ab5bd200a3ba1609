#!/usr/bin/env bash
# Usage: test-portability.sh [rhel8] [architectures] [clang] [aarch64]. Without a name, it takes all.
# Builds with other toolchains than the machine's own, in build/portability. It needs no GPU.
#
#   rhel8          everything, with GCC 8.5, glibc 2.28 and CUDA 12.9 for sm_70; verifies on that glibc
#   architectures  each frame and copy, with CUDA 12.9 for sm_70 to sm_120, and with CUDA 12.0
#   clang          the host's code; verifies
#   aarch64        likewise, under qemu
#
# The first two take their tools from conda-forge, for which they need micromamba. The last needs
# Debian, whose mirrors have all architectures.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

home=$root/build/portability
conda_cc=x86_64-conda-linux-gnu-gcc conda_cxx=x86_64-conda-linux-gnu-g++
# Libraries come from another root than the machine's, and HDF5 is not among them.
only_in_root=(-DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE=ONLY,LIBRARY=ONLY,PACKAGE=ONLY,PROGRAM=NEVER}
  -DFIELDMARK_HDF5=OFF)
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_WAIT_POLICY=passive
unset CMAKE_CUDA_ARCHITECTURES

# from_conda PREFIX CUDA_VERSION PACKAGE...: installs those, with the compilers of RHEL 8.
from_conda() {
  [[ ! -x $1/bin/nvcc ]] || return 0
  command -v micromamba >/dev/null ||
    { echo "This needs micromamba: https://mamba.readthedocs.io" >&2 && exit 3; }
  micromamba create --quiet --yes --prefix "$1" --override-channels -c conda-forge \
    gcc_linux-64=8.5 gxx_linux-64=8.5 sysroot_linux-64=2.28 openmpi=4.1 \
    "cuda-version=$2" cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static "${@:3}"
}

install_cuda_12_9() { from_conda "$home/cuda-12.9" 12.9 zlib jansson benchmark xxhash cmocka; }

# verify COMMAND...: the command starts the program.
verify() {
  "$@" info | grep -E '^(CPU|C compiler|CUDA compiler) '
  "$@" verify --small --strict --set backend=host | tail -n 1
}

test_rhel8() {
  install_cuda_12_9
  local tools=$home/cuda-12.9 dir=$home/rhel8
  local sysroot=$tools/x86_64-conda-linux-gnu/sysroot
  export PATH=$tools/bin:$PATH CC=$conda_cc CXX=$conda_cxx CUDAHOSTCXX=$conda_cxx
  export LDFLAGS="-L$tools/lib -Wl,-rpath,$tools/lib,-rpath-link,$tools/lib"
  configure "$dir" -DFIELDMARK_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=70 -DFIELDMARK_TESTS=ON \
    "-DCMAKE_CUDA_COMPILER=$tools/bin/nvcc" "-DCMAKE_PREFIX_PATH=$tools;$tools/targets/x86_64-linux" \
    "-DCMAKE_FIND_ROOT_PATH=$tools;$sysroot" "${only_in_root[@]}"
  build "$dir"
  verify "$sysroot/lib64/ld-linux-x86-64.so.2" --library-path "$sysroot/lib64:$tools/lib" \
    "$dir/bin/fieldmark"
}

# Together, these have every frame, and every line that depends on the architecture.
samples=(verify/tests/lib/{cell,declared,half,particle,row,sparse,stepping}_kernels.c
  lib/backend/cuda/{bricks,code,columns,records}.cu bench/machine/gpu_delay.cu)

# compile_samples PREFIX NVCC_OPTION...
# Warning 177 is of unused functions in the main file.
# A build includes these files from another, and so never gets it.
compile_samples() {
  local tools=$1
  echo "${tools##*/} ${*:2}"
  printf '%s\n' "${samples[@]}" | xargs -P "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" -n 1 \
    "$tools/bin/nvcc" -ccbin "$tools/bin/$conda_cxx" -std=c++17 -x cu -o /dev/null "${@:2}" \
    -Werror=all-warnings -Wno-deprecated-gpu-targets -diag-suppress=177 \
    -DFM_DEVICE_CODE_ONLY -DOMPI_SKIP_MPICXX -I{lib,kernels}{,/include} -I{bench,verify/tests} -I"$tools/include"
}

test_architectures() {
  install_cuda_12_9
  from_conda "$home/cuda-12.0" 12.0
  local architecture
  for architecture in 70 75 80 86 89 90 100 120; do
    compile_samples "$home/cuda-12.9" -cubin "-arch=sm_$architecture"
  done
  compile_samples "$home/cuda-12.0" -c -arch=sm_70
  "$home/cuda-12.0/bin/$conda_cc" -std=c11 -fsyntax-only -Werror=implicit -D_GNU_SOURCE \
    -DFM_KERNELS_HAVE_CUDA -I{lib,lib/include,kernels,kernels/include,bench} \
    -I"$home"/cuda-12.0/{,targets/x86_64-linux/}include \
    lib/backend/cuda/*.c kernels/baseline/*.c bench/machine/gpu_cuda.c
}

test_clang() {
  set_up 'clang: command -v clang' 'libomp-dev: clang -E -include omp.h -x c /dev/null'
  CC=clang CXX=clang++ configure "$home/clang" -DFIELDMARK_CUDA=OFF -DFIELDMARK_TESTS=OFF -DFIELDMARK_WERROR=ON
  build "$home/clang" fieldmark_program
  verify "$home/clang/bin/fieldmark"
}

# unpack_arm64 ROOT PACKAGE...: with all that they need, and without a change to the system.
unpack_arm64() {
  local apt=$home/apt-arm64 package link
  mkdir -p "$apt"/{lists,archives}/partial "$1.new"
  : >"$apt/status"
  local options=(-qq -o{APT::Architecture=arm64,APT::Architectures=arm64}
    -oDir::{State="$apt",State::status="$apt/status",Cache="$apt"})
  apt-get "${options[@]}" update
  apt-get "${options[@]}" install --download-only --no-install-recommends "${@:2}"
  for package in "$apt"/archives/*.deb; do dpkg-deb --extract "$package" "$1.new"; done
  find "$1.new" -lname '/*' | while read -r link; do ln -sfn "$1$(readlink "$link")" "$link"; done
  mv "$1.new" "$1"
}

# The program runs alone, and so never starts MPI.
test_aarch64() {
  set_up 'g++-aarch64-linux-gnu: command -v aarch64-linux-gnu-g++' 'qemu-user: command -v qemu-aarch64'
  local sysroot=$home/arm64 dir=$home/aarch64
  local libraries=$sysroot/usr/lib/aarch64-linux-gnu
  [[ -d $sysroot ]] || unpack_arm64 "$sysroot" libopenmpi-dev libbenchmark-dev libjansson-dev \
    libxxhash-dev zlib1g-dev libc6-dev libgomp1
  configure "$dir" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 "-DCMAKE_SYSROOT=$sysroot" \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
    "${only_in_root[@]}" -DFIELDMARK_CUDA=OFF -DFIELDMARK_TESTS=OFF -DFIELDMARK_WERROR=ON \
    -DMPI_SKIP_COMPILER_WRAPPER=ON -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON \
    "-DMPI_C_HEADER_DIR=$libraries/openmpi/include" \
    -DMPI_C_LIB_NAMES=mpi "-DMPI_mpi_LIBRARY=$libraries/openmpi/lib/libmpi.so"
  build "$dir" fieldmark_program
  verify qemu-aarch64 -cpu neoverse-n1 -L "$sysroot" "$dir/bin/fieldmark"
}

parts=("$@")
(($#)) || parts=(rhel8 architectures clang aarch64)
for part in "${parts[@]}"; do
  [[ $(type -t "test_$part") == function ]] ||
    { echo "There is no part $part; there are rhel8, architectures, clang and aarch64." >&2 && exit 2; }
done
for part in "${parts[@]}"; do
  echo "== $part"
  ("test_$part")
done
echo "Passed: ${parts[*]}"
