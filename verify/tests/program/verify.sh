#!/usr/bin/env bash
# Usage: verify.sh PROGRAM BACKEND [OPTION...]. Verifies the catalogue, or skips without a GPU.
set -euo pipefail
program=$1 backend=$2
shift 2

info=$("$program" info)
if [[ $backend == cuda && $info =~ cannot\ use\ a\ GPU:\ ([[:print:]]*) ]]; then
  echo "Skipped: ${BASH_REMATCH[1]}"
  exit 77
fi
exec "$program" verify --set "backend=$backend" "$@"
