#!/usr/bin/env bash
# Builds and runs all tests through CTest. Arguments go to CMake. With --sanitize first, it builds
# for the host alone with ASan and UBSan, in build/sanitize.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

dir=build options=() tests=()
if [[ ${1:-} == --sanitize ]]; then
  shift
  dir=build/sanitize tests=(--exclude-regex '\.cuda$')
  options=(-DFIELDMARK_SANITIZE=ON -DFIELDMARK_CHECKED=ON -DFIELDMARK_CUDA=OFF
    -DCMAKE_BUILD_TYPE=RelWithDebInfo '-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1 -g1')
fi

# The report is tested in a browser. Ubuntu's Chromium is a snap, which apt cannot install in a
# container and which cannot read /tmp, so there that test is skipped.
browser=()
if grep -qsx 'ID=debian' /etc/os-release; then
  browser=('chromium: command -v chromium' 'chromium-driver: command -v chromedriver'
    'python3-selenium: /usr/bin/python3 -c "import selenium"')
fi

set_up "${browser[@]}" "$hdf5" 'gnuplot-nox: command -v gnuplot' 'libcmocka-dev: has_header cmocka.h' \
  'python3-numpy: python3 -c "import numpy" || /usr/bin/python3 -c "import numpy"' \
  'python3-scipy: python3 -c "import scipy" || /usr/bin/python3 -c "import scipy"' \
  'python3-yaml: /usr/bin/python3 -c "import yaml"' 'git: command -v git' \
  'libbenchmark-tools: test -f /usr/share/benchmark/compare.py' \
  'python3-venv: /usr/bin/python3 -c "import ensurepip"'

# Where PyPI cannot be reached, the tests that need its packages are skipped.
tools=build/test-tools
if [[ $dir == build ]]; then
  [[ -x $tools/bin/pip ]] || /usr/bin/python3 -m venv $tools
  if $tools/bin/pip install --quiet --retries 1 --requirement verify/tests/requirements.txt; then
    options+=("-DFIELDMARK_PYPI_PYTHON=$root/$tools/bin/python3")
  else
    options+=(-DFIELDMARK_PYPI_PYTHON=)
  fi
fi
configure "$dir" -DFIELDMARK_TESTS=ON "${options[@]}" "$@"
build "$dir"

# Each test has threads or ranks of its own, so a few at a time fill any machine.
status=0
ctest --test-dir "$dir" --parallel "${CTEST_PARALLEL_LEVEL:-3}" --output-on-failure --no-tests=error "${tests[@]}" || status=$?
awk '/^[0-9]+\/[0-9]+ Test: / { name = $3 } /^Skipped: / { print name, "was skipped:", substr($0, 10) }' \
  "$dir/Testing/Temporary/LastTest.log"
exit "$status"
