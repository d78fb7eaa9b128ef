// Arrays full of known texels, for the programs that test textures and surfaces.
#pragma once

#include <algorithm>
#include <functional>

#include "support.h"

struct Shape {
  size_t width;
  size_t height = 0;
  size_t depth = 0;
  unsigned flags = 0;
  unsigned levels = 0;  // 0 for a plain array
};

// Gives an array's words, one by one.
using Words = std::function<uint32_t()>;

inline uint32_t bits_of(float value) {
  uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

inline Words random_bits() {
  return [random = Random()]() mutable { return static_cast<uint32_t>(random.next()); };
}

// Whole numbers up to 255, as floats: weighing them rounds nothing.
inline Words whole_floats() {
  return [random = Random()]() mutable { return bits_of(random.next() % 256); };
}

// Copies all of `array` to or from `words`, which it resizes.
inline void copy_whole(cudaArray_t array, std::vector<uint32_t>& words, const Words& fill = {}) {
  cudaChannelFormatDesc format;
  cudaMemcpy3DParms copy{};
  CHECK(cudaArrayGetInfo(&format, &copy.extent, nullptr, array));
  copy.extent.height = std::max<size_t>(copy.extent.height, 1);
  copy.extent.depth = std::max<size_t>(copy.extent.depth, 1);
  const size_t row = copy.extent.width * (format.x + format.y + format.z + format.w) / 8;
  words.assign((row * copy.extent.height * copy.extent.depth + 3) / 4, 0);
  const cudaPitchedPtr host = make_cudaPitchedPtr(words.data(), row, row, copy.extent.height);
  if (fill) {
    std::generate(words.begin(), words.end(), std::cref(fill));
    copy.srcPtr = host;
    copy.dstArray = array;
  } else {
    copy.srcArray = array;
    copy.dstPtr = host;
  }
  copy.kind = cudaMemcpyDefault;
  CHECK(cudaMemcpy3D(&copy));
}

inline cudaResourceDesc filled_array(cudaChannelFormatDesc format, Shape shape, const Words& fill) {
  const cudaExtent extent{shape.width, shape.height, shape.depth};
  cudaResourceDesc resource{};
  std::vector<uint32_t> words;
  if (shape.levels == 0) {
    CHECK(cudaMalloc3DArray(&resource.res.array.array, &format, extent, shape.flags));
    copy_whole(resource.res.array.array, words, fill);
    return resource;
  }
  resource.resType = cudaResourceTypeMipmappedArray;
  cudaMipmappedArray_t& mipmap = resource.res.mipmap.mipmap;
  CHECK(cudaMallocMipmappedArray(&mipmap, &format, extent, shape.levels, shape.flags));
  for (unsigned index = 0; index < shape.levels; ++index) {
    cudaArray_t level;
    CHECK(cudaGetMipmappedArrayLevel(&level, mipmap, index));
    copy_whole(level, words, fill);
  }
  return resource;
}

inline cudaChannelFormatDesc channels(int count, int bits, cudaChannelFormatKind kind) {
  return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind};
}
