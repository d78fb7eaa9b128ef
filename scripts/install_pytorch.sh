#!/usr/bin/env bash
# Installs a PyTorch that carries PTX for a GPU, with Transformers, unless it is there:
# scripts/install_pytorch.sh h100|h200|rtx5090 FOLDER [PACKAGE...]. It takes 10 GB.
set -euo pipefail

case ${2:+$1} in
  # Transformers 5 is too new for this version's torch.compile.
  h100 | h200) packages=('pytorch=2.5.1=cuda126*' 'transformers<5') ;;
  rtx5090) packages=('pytorch=2.10.0=cuda129*' transformers) ;;
  *)
    echo "usage: $0 h100|h200|rtx5090 FOLDER [PACKAGE...]" >&2
    exit 2
    ;;
esac
folder=$(realpath --canonicalize-missing "$2")
packages+=("${@:3}")
if ! installer=$(type -P micromamba || type -P mamba || type -P conda); then
  echo "This needs micromamba, mamba or conda on PATH: see https://conda-forge.org/download" >&2
  exit 1
fi

# Tests that run side by side all ask for it.
mkdir -p "$(dirname "$folder")"
exec 9<"$(dirname "$folder")"
flock 9
record=$folder/conda-meta/warpsim-packages
[[ -f $record && "$(<"$record") " == "${packages[*]} "* ]] && exit

# `create` would empty an environment that is there.
action=create
[[ -d $folder/conda-meta ]] && action=install
# Without a driver, conda would choose the build for CPUs.
CONDA_OVERRIDE_CUDA=12.9 "$installer" "$action" --yes --quiet --prefix "$folder" \
  --override-channels --channel conda-forge "${packages[@]}" >&2
echo "${packages[*]}" >"$record"
