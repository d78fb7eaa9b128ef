#!/usr/bin/env bash
# Runs the component tests and the API's test programs under sanitizers:
# scripts/sanitize.sh BUILD_FOLDER [CMAKE_FLAGS...]. The tests must have been built there: only the
# libraries are built again.
set -euo pipefail
build=$(realpath "$1")
flags=("${@:2}")
programs=(runtime_api runtime_devices runtime_graphs runtime_memory runtime_processes runtime_stale
  runtime_threads runtime_versions driver_api driver_memory arrays nvml device_launches)

# build_with SANITIZERS FOLDER PLAIN: the folders of src/ that match PLAIN stay uninstrumented.
build_with() {
  cmake -S . -B "$2" -G Ninja "${flags[@]}" -DWARPSIM_SANITIZERS="$1" -DWARPSIM_ROOT="$2" \
    -DWARPSIM_PLAIN_BUILD="$build" -DWARPSIM_PLAIN_FOLDERS="$3" >/dev/null
  ln -sfn "$PWD/configs" "$2/configs"
  cmake --build "$2" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target cudart cuda nvidia-ml
}

# under RUNTIME FOLDER COMMAND...: the command is not instrumented, so the runtime is preloaded.
under() {
  LD_PRELOAD="$(c++ -print-file-name="$1") $2/lib/libwarpsim.so" LD_LIBRARY_PATH=$2/lib "${@:3}"
}

# run_programs RUNTIME FOLDER
run_programs() {
  local name
  for name in "${programs[@]}"; do
    echo "$name under $1"
    WARPSIM_QUIET=1 under "$@" "$build/programs/$name" >"$2/$name.txt"
    [[ ! -f tests/expected/$name.txt ]] || diff "tests/expected/$name.txt" "$2/$name.txt"
  done
}

build_with address,undefined "$build/address" 'correlate|sweep'
under libasan.so "$build/address" "$build/tests/unit_tests" --gtest_brief=1 --gtest_filter='-*Heavy*'
run_programs libasan.so "$build/address"

# These folders start no thread and take no lock.
build_with thread "$build/thread" 'config|correlate|debugger|isa|lower|ptx|sweep'
run_programs libtsan.so "$build/thread"

# A kernel with atomics and enough blocks to be shared among threads.
for functional in 0 1; do
  WARPSIM_QUIET=1 WARPSIM_THREADS=4 WARPSIM_FUNCTIONAL=$functional \
    under libtsan.so "$build/thread" "$build/programs/histogram" small
done
