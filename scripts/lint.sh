#!/usr/bin/env bash
# Checks the format, runs the linters, and compiles everything with warnings as errors.
# With --fix, it formats the sources first. With --deep, the static analyser follows more paths.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

# Versions of clang-format disagree, so one is pinned. Debian 12 and Ubuntu 24.04 both have it.
llvm=14
set_up 'libcmocka-dev: has_header cmocka.h' \
  "clang-format-$llvm: command -v clang-format-$llvm" \
  "clang-tidy-$llvm: command -v clang-tidy-$llvm" \
  "libomp-$llvm-dev: ls /usr/lib/llvm-$llvm/lib/clang/*/include/omp.h" \
  'shellcheck: command -v shellcheck' 'eslint: test -x /usr/share/nodejs/eslint/bin/eslint.js' \
  'mypy: command -v mypy' 'python3-venv: /usr/bin/python3 -c "import ensurepip"'

files() { find lib kernels verify bench scripts docs -type f -regextype posix-extended -regex ".*\.($1)" | sort; }

mapfile -t sources < <(files 'c|h|cc|cu|cuh')
[[ ${1:-} != --fix ]] || "clang-format-$llvm" -i "${sources[@]}"
echo "clang-format: ${#sources[@]} files"
"clang-format-$llvm" --dry-run --Werror "${sources[@]}"

# Debian 12 has no ruff.
ruff=build/lint-tools/bin/ruff
[[ -x $ruff ]] || { /usr/bin/python3 -m venv build/lint-tools && build/lint-tools/bin/pip install --quiet ruff==0.6.9; }

echo "shellcheck, ruff and mypy"
files 'sh|sbatch' | xargs shellcheck --external-sources .ci/run
files py | xargs "$ruff" check --no-cache --isolated --line-length 100 --select E,F,W,B
files py | grep -v '^verify/tests/' | xargs mypy --strict --ignore-missing-imports --cache-dir build/lint-tools/mypy

# Later versions of ESLint take other options, so it is Debian's. Only Debian's own Node.js finds
# that one's modules by itself.
echo "eslint"
NODE_PATH=/usr/share/nodejs /usr/share/nodejs/eslint/bin/eslint.js --format unix plots/*.js

configure build -DFIELDMARK_TESTS=ON -DFIELDMARK_WERROR=ON
build build

# Files that this build leaves out, such as those that need CUDA, have no flags to be read with.
mapfile -t compiled < <(files 'c|cc' | while read -r file; do
  if [[ $file == *_none.c ]] || grep -qF "/$file\"" build/compile_commands.json; then echo "$file"; fi
done)
# The analyser's own limit on the states that it explores in a function is the deep one.
if [[ ${1:-} == --deep ]]; then states=225000; else states=20000; fi
tidy=("clang-tidy-$llvm" -p build --quiet --extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes="$states"})
echo "clang-tidy: ${#compiled[@]} files"
printf '%s\n' "${compiled[@]}" | xargs -P "$(nproc)" -n 1 "${tidy[@]}" 2>&1 |
  { grep -v 'warnings\? generated' || true; }
echo "Lint is clean."
