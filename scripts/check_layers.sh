#!/usr/bin/env bash
# Fails unless the folders of src include each other in one direction only.
set -euo pipefail
cd "$(dirname "$0")/.."

# A line "A B" for each folder A with a file that includes one of folder B.
edges=$(grep -rE '^#include "[a-z_]+/' src |
  sed -E 's|^src/([a-z_]+)/[^:]*:#include "([a-z_]+)/.*|\1 \2|' | sort -u)
status=0

# forbid FOLDERS OTHERS
forbid() {
  if grep -Ex "($1) ($2)" <<<"$edges"; then
    echo "$0: $1 must not include $2" >&2
    status=1
  fi
}

# tsort names the folders of a cycle.
tsort <<<"$edges" >/dev/null || status=1
forbid exec timing
forbid 'base|config|ptx|isa|lower|exec|timing|report|device' observe
forbid 'exec|timing' 'ptx|isa|lower'
forbid '[a-z_]+' "$(basename --multiple libcuda/*/ libopencl/*/ | paste -sd'|')"
exit $status
