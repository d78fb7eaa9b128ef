# Everything that the build needs, for machines where you are not root:
#   conda env create -f environment.yml && conda activate warpsim
name: warpsim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - bison
  - cmake
  - cuda-cudart-dev
  - cuda-cupti-dev
  - cuda-nvcc
  - cuda-nvrtc-dev
  - cuda-nvtx-dev
  - cuda-version=13.1
  - elfutils
  - flex
  - fmt
  - gmock
  - gtest
  - gxx=13
  - libboost-devel
  - libcublas-dev
  - libcudnn-dev=9
  - libcufft-dev
  - libcurand-dev
  - libedit
  - lz4-c
  - make
  - ninja
  - nlohmann_json
  - onednn
  - opencl-headers
  - pkg-config
  - python
  - zlib
  - zstd
