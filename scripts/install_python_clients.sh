#!/usr/bin/env bash
# Installs the Python clients of examples/python into a virtual environment, unless they are there:
# scripts/install_python_clients.sh FOLDER. It takes 1.6 GB.
set -euo pipefail
folder=${1:?usage: $0 FOLDER}
requirements=$(dirname "$0")/../examples/python/requirements.txt

# Tests that run side by side all ask for it.
mkdir -p "$folder"
exec 9>"$folder/lock"
flock 9
cmp --silent "$requirements" "$folder/requirements.txt" && exit

python3 -m venv "$folder"
pip=("$folder/bin/pip" --quiet --disable-pip-version-check)

# PyCUDA comes as source. It builds while the others download, and faster without optimisation.
PATH=$PATH:/usr/local/cuda/bin CFLAGS="-O0 -g0 -w" CXXFLAGS="-O0 -g0 -w" \
  "${pip[@]}" wheel --no-deps --wheel-dir "$folder/wheels" "$(grep ^pycuda "$requirements")" &
"${pip[@]}" install --no-compile --requirement <(grep -v ^pycuda "$requirements")
wait %1
"${pip[@]}" install --no-compile "$folder"/wheels/pycuda*.whl
cp "$requirements" "$folder"
