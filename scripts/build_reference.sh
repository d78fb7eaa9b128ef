#!/usr/bin/env bash
# Builds, in the given folder, the commit whose times are in bench/data/gpgpusim.csv.
# `make bench` runs it in turns with this build, so no time is compared across machines.
set -euo pipefail

commit=61d3980
folder=${1:?usage: $0 FOLDER}
if [[ ! -f $folder/Makefile ]]; then
  mkdir -p "$folder"
  git -C "$(dirname "$0")/.." archive "$commit" | tar -x -C "$folder"
fi
make -C "$folder"
