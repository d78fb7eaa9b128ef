#!/usr/bin/env bash
# Records test programs' output on a real H100: tests/record_expected.sh [FOLDER [NAME...]]
# With no names, it records again all that tests/expected holds.
set -euo pipefail
tests=$(dirname "$(realpath "$0")")
out=${1:-$tests/expected}
names=("${@:2}")
((${#names[@]} > 0)) ||
  mapfile -t names < <(basename --suffix=.txt "$tests"/expected/*.txt "$tests"/expected/libraries/*.txt)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

record() {
  local source=$tests/programs/ptx/$1.cu target=90a libraries=(-lcuda) folder=$out
  [[ -f $source ]] || source=$tests/programs/api/$1.cu target=90
  [[ -f $source ]] || source=$tests/programs/nested/$1.cu libraries=(-rdc=true)
  if [[ ! -f $source ]]; then
    source=$tests/programs/libraries/$1.cu folder=$out/libraries
    libraries=(-Xlinker --as-needed -lcublas -lcublasLt -lcudnn -lcufft -lcupti -lcurand)
  fi
  nvcc -std=c++17 -O3 "-gencode=arch=compute_$target,code=[sm_$target,compute_$target]" \
    --extended-lambda -w "${libraries[@]}" "$source" -o "$work/$1"
  mkdir -p "$folder"
  # cuBLAS also complains of a wrong argument on standard output.
  timeout 60 "$work/$1" | sed '/On entry to/d' >"$folder/$1.txt"
}

jobs=()
for name in "${names[@]}"; do
  record "$name" &
  jobs+=($!)
done
status=0
for job in "${jobs[@]}"; do wait "$job" || status=1; done
exit $status
