#!/usr/bin/env bash
# Checks all code: scripts/lint.sh BUILD_FOLDER. With --format after it, reformats instead.
set -euo pipefail
build=$1
python_tools=$build/python-tools

mapfile -t sources < <(find src libcuda libopencl standins tests bench calibrate examples -name '*.cpp' -o -name '*.h' -o -name '*.cu' -o -name '*.cuh' | sort)
mapfile -t scripts < <(find scripts tests examples packaging -name '*.sh')
if [[ ! -x $python_tools/bin/mypy ]]; then
  python3 -m venv "$python_tools"
  "$python_tools/bin/pip" install --quiet --disable-pip-version-check 'ruff~=0.14.0' 'mypy~=1.18.0'
fi

if [[ ${2:-} == --format ]]; then
  clang-format -i "${sources[@]}"
  "$python_tools/bin/ruff" format
  exit
fi

scripts/check_layers.sh
clang-format --dry-run --Werror "${sources[@]}"
shellcheck .ci/run setup_environment packaging/completion/warpsim.bash "${scripts[@]}"
"$python_tools/bin/ruff" format --check
"$python_tools/bin/ruff" check
"$python_tools/bin/mypy"

# clang cannot read GCC's precompiled headers, nor its own at another level of optimisation, so it gets
# a build of its own. From version 22 on clang-tidy skips the system's headers, and is several times as fast.
cmake -S . -B "$build/lint" -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 -DWARPSIM_UNOPTIMISED=ON -DWARPSIM_UNITY_BUILD=OFF \
  -DWARPSIM_ROOT="$(realpath "$build")/lint" >/dev/null
ninja -C "$build/lint" -t targets all | grep -o '^[^:]*\.pch' | xargs ninja --quiet -C "$build/lint"
printf '%s\n' "${sources[@]}" | grep '\.cpp$' |
  xargs -P "$(nproc)" -n 1 clang-tidy-22 -p "$build/lint" --quiet 2> >(grep -v 'warnings\? generated' >&2)
