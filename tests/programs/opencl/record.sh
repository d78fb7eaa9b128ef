#!/usr/bin/env bash
# On a machine with an H100, records what the OpenCL programs print and the PTX of their kernels:
#   tests/programs/opencl/record.sh FOLDER
# The outputs belong in tests/expected/opencl, and the PTX beside this script.
set -uo pipefail
here=$(dirname "$(realpath "$0")")
out=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out"

c++ -std=c++17 -o "$work/nvopencl_wrapper" "$here"/../../../libopencl/wrapper/*.cpp -ldl &
for name in api kernels timing; do
  c++ -std=c++17 -pthread -o "$work/$name" "$here/opencl_$name.cpp" -lOpenCL &
done
wait

for name in kernels timing; do
  timeout 20 "$work/nvopencl_wrapper" - "$out/$name.ptx" <"$here/$name.cl" &
done
for part in platform buffers maps images events kernels programs; do
  timeout 20 "$work/api" "$part" >"$out/api_$part.txt" &
done
for part in buffers images; do
  timeout 20 "$work/kernels" "$here/kernels.cl" "$part" >"$out/kernels_$part.txt" &
done
wait
timeout 20 "$work/timing" "$here/timing.cl" 201 >"$out/timing.txt"
