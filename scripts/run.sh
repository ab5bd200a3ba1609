#!/usr/bin/env bash
# Builds, verifies, runs the suite quick and draws the report. Arguments go to CMake.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

set_up 'gnuplot-nox: command -v gnuplot'
configure build "$@"
build build fieldmark_program

info=$(build/bin/fieldmark info)
echo "$info"
if [[ $info =~ Default\ back\ end\ +cuda ]]; then backend=cuda; else backend=host; fi
echo
echo "Using the $backend back end."

# A wrong result still gets its report.
finding=0
allow_finding() { "$@" || { finding=$? && ((finding == 1)); } || exit "$finding"; }

mkdir -p build/report
rm -f build/report/{index.html,verify.json,bench.json}
allow_finding build/bin/fieldmark verify --set "backend=$backend" --out build/report/verify.json
allow_finding build/bin/fieldmark bench --suite quick --out build/report/bench.json
page=$(build/bin/fieldmark report build/report/{bench,verify}.json --out build/report)
echo
echo "The report of the $backend back end is $root/$page"
build/bin/fieldmark info 2>&1 | grep 'was NOT used' >&2 || true
exit "$finding"
