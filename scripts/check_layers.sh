#!/usr/bin/env bash
# Fails unless the folders of the simulator and of its libraries include each other in one direction only.
set -euo pipefail
cd "$(dirname "$0")/.."

# A line "A B" for each folder A, such as src/exec, with a file that includes one of folder B. A
# library's include names one of its own folders, or else one of src. The stand-ins' kernels are CUDA
# source with a root of its own, and count as one folder.
edges=$(grep -rE '^#include "[a-z_]+/' src libcuda libopencl standins --exclude-dir=kernels |
  sed -E 's|^([a-z]+)/([a-z_]+)/[^:]*:#include "([a-z_]+)/.*|\1 \2 \3|' | sort -u |
  while read -r root from to; do
    if [[ -d $root/$to || ! -d src/$to ]]; then echo "$root/$from $root/$to"; else echo "$root/$from src/$to"; fi
  done)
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
forbid src/exec src/timing
forbid 'src/(base|config|ptx|isa|lower|exec|timing|sampling|captures|report|device)' 'src/(observe|debugger)'
forbid 'src/(exec|timing)' 'src/(ptx|isa|lower)'
forbid 'src/.*' "src/($(basename --multiple libcuda/*/ libopencl/*/ standins/*/ | paste -sd'|'))"

# The APIs meet only in common, and compat may build on them.
apis=(runtime driver nvml cupti nvtx compat)
for api in "${apis[@]}"; do
  others=$(printf '%s\n' common redirect "${apis[@]}" | grep -vx -e "$api" -e compat | paste -sd'|')
  forbid "libcuda/($others)" "libcuda/$api"
done
# It is loaded into every process, so it needs nothing but the C library.
forbid libcuda/redirect 'libcuda/common|src/.*'
# The adapters leave the cycle model to the device. Only the attributes read some of its keys.
forbid 'libcuda/(runtime|driver|nvml|cupti|nvtx|compat)|libopencl/.*' src/timing
forbid 'libopencl/(compiler|wrapper)' 'libopencl/platform|src/device'
# The stand-ins know only the driver's API, so that they run on a real GPU too.
forbid 'standins/.*' "src/($(basename --multiple src/*/ | grep -vx base | paste -sd'|'))"
exit $status
