#!/usr/bin/env bash
# Fuzzes parsers in turn: scripts/fuzz.sh BUILD_FOLDER SECONDS [PARSER...]
# It stops at the first finding, which it leaves in BUILD_FOLDER/fuzz beside the corpora.
set -euo pipefail
seeds=$(realpath "$(dirname "$0")/../tests/fuzz/seeds")
seconds=$2
parsers=("${@:3}")
((${#parsers[@]} > 0)) || parsers=(ptx binary config gpgpusim statistics)
cd "$1/fuzz"

mkdir -p ptx binary config gpgpusim statistics
for seed in "$seeds"/*/; do cp "$seed"/* "$(basename "$seed")"; done
PATH=$PATH:/usr/local/cuda/bin
echo '__global__ void k(int* p) { *p = 1; }' >seed.cu
nvcc -arch=sm_90 -cubin -lineinfo seed.cu -o binary/cubin
nvcc -arch=sm_90 -fatbin seed.cu -o binary/zstd
nvcc -arch=sm_90 -fatbin --compress-mode=speed seed.cu -o binary/lz4
ar rc binary/archive binary/cubin

for parser in "${parsers[@]}"; do
  FUZZED_PARSER=$parser ./fuzzer -max_total_time="$seconds" -timeout=10 -artifact_prefix="$parser-" \
    -verbosity=0 -print_final_stats=1 "$parser"
done
