#!/usr/bin/env bash
# Installs what a job needs from Debian's or Ubuntu's packages: build, test-all, lint, fuzz, package or bench.
# It does nothing if they are there, or if the conda environment of environment.yml is active.
# For bench it also puts CUTLASS, Triton and a disassembler from PyPI in the build folder, the second argument.
set -euo pipefail

lists=$(dirname "$0")/packages/${1:-?}
if [[ ! -d $lists ]]; then
  echo "usage: $0 build|test-all|lint|fuzz|package|bench [BUILD]" >&2
  exit 2
fi
mapfile -t packages < <(sort -u "$lists"/*.txt)

install_missing() {
  local missing=() package as_root=()
  for package in "${packages[@]}"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" &&
    return 0
  echo "These could not be installed. Without root, use conda: see environment.yml." >&2
  exit 1
}

if [[ -n ${CONDA_PREFIX:-} && -x $CONDA_PREFIX/bin/bison ]]; then
  :
elif command -v apt-get >/dev/null; then
  install_missing
else
  echo "There is no apt-get here. Install the equivalents of: ${packages[*]}" >&2
  echo "or use conda: see environment.yml." >&2
fi

if [[ $1 == bench ]]; then
  folder=${2:-build}/bench-packages
  if ! cmp --silent "$lists/requirements.pip" "$folder/requirements.pip"; then
    python3 -m pip install --quiet --disable-pip-version-check --no-deps --no-compile --upgrade \
      --target "$folder" --requirement "$lists/requirements.pip"
    cp "$lists/requirements.pip" "$folder"
  fi
fi

if [[ $1 == build ]] && ! command -v nvcc >/dev/null && [[ ! -x /usr/local/cuda/bin/nvcc ]]; then
  cat >&2 <<'END'
warpsim needs the CUDA 13 toolkit, though no GPU or driver. Either install cuda-toolkit-13-0 from
https://developer.nvidia.com/cuda-downloads and put nvcc on PATH, or get everything from conda:

  conda env create -f environment.yml && conda activate warpsim
END
  exit 1
fi
