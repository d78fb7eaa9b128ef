#!/usr/bin/env bash
# Records the test programs' output on a real H100: tests/record_expected.sh [FOLDER]
set -euo pipefail
tests=$(dirname "$(realpath "$0")")
out=${1:-$tests/expected}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

names=(integer_forms float_forms conversion_forms math_library control spaces tensor runtime_api)
for name in "${names[@]}" faults; do
  nvcc -std=c++17 -O3 -arch=sm_90 --extended-lambda -Wno-deprecated-declarations -w \
    "$tests/programs/$name.cu" -o "$work/$name" &
done
wait
mkdir -p "$out"
for name in "${names[@]}"; do timeout 60 "$work/$name" >"$out/$name.txt"; done
for kind in wild_write null_read misaligned trap assert shared_overrun stack_overflow; do
  "$work/faults" "$kind"
done >"$out/faults.txt"
