#!/usr/bin/env bash
# Runs the component tests and the API's test programs under sanitizers:
# scripts/sanitize.sh BUILD_FOLDER [CMAKE_FLAGS...]. The programs must have been built there.
set -euo pipefail
build=$(realpath "$1")
flags=("${@:2}")
programs=(runtime_api runtime_devices runtime_graphs runtime_memory runtime_stale driver_api driver_memory arrays nvml)

# build_with SANITIZERS FOLDER TARGETS...
build_with() {
  cmake -S . -B "$2" -G Ninja "${flags[@]}" -DWARPSIM_SANITIZERS="$1" -DWARPSIM_ROOT="$2" >/dev/null
  ln -sfn "$PWD/configs" "$2/configs"
  cmake --build "$2" --target cudart cuda nvidia-ml "${@:3}"
}

# run_programs RUNTIME FOLDER. The programs are not instrumented, so the runtime is preloaded.
run_programs() {
  local name runtime
  runtime=$(c++ -print-file-name="$1")
  for name in "${programs[@]}"; do
    echo "$name under $1"
    LD_PRELOAD="$runtime $2/lib/libwarpsim.so" LD_LIBRARY_PATH=$2/lib WARPSIM_QUIET=1 "$build/programs/$name" >"$2/$name.txt"
    diff "tests/expected/$name.txt" "$2/$name.txt"
  done
}

build_with address,undefined "$build/address" unit_tests
"$build/address/tests/unit_tests" --gtest_brief=1
run_programs libasan.so "$build/address"

build_with thread "$build/thread"
run_programs libtsan.so "$build/thread"
