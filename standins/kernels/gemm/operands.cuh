// Where an operand's elements are in global memory. "Inner" is its fastest axis and "outer" the
// other. The two halves of an address are found apart, so that the one that does not follow k is
// computed once.
#pragma once

#include "gemm/arguments.h"
#include "memory.cuh"

template <class T, bool kIsKMajor>
struct PlainOperand {
  const T* data;
  Index lead;

  PlainOperand(const GemmArguments& /*args*/, const View& view, int batch)
      : data(matrix_of<T>(view, batch)), lead(kIsKMajor ? view.row_stride : view.column_stride) {}

  Index outer(int index) const { return index * lead; }
  int inner(int index) const { return index; }
  // Clears `exists` if the element is padding.
  const T* at(Index outer, int inner, bool& /*exists*/) const { return data + outer + inner; }
};

// The outer index is a pixel, and the inner one a tap and a channel. kSpace counts the image's
// axes.
template <class T, int kSpace>
struct PatchOperand {
  struct Half {
    Index offset;
    int place[kSpace];
  };

  const T* data;
  const Patches& patches;

  PatchOperand(const GemmArguments& args, const View& view, int batch)
      : data(matrix_of<T>(view, batch)), patches(args.patches) {}

  Half outer(int index) const {
    Half half{};
#pragma unroll
    for (int axis = 0; axis < kSpace; ++axis) {
      half.place[axis] =
          patches.starts[axis] + divide(index, patches.pixels[axis]) * patches.steps[axis];
      half.offset += half.place[axis] * patches.strides[axis];
    }
    half.offset += index * patches.strides[3];
    return half;
  }

  Half inner(int index) const {
    Half half{divide(index, patches.channels)};
#pragma unroll
    for (int axis = 0; axis < kSpace; ++axis) {
      half.place[axis] =
          (axis + 1 < kSpace ? divide(index, patches.taps[axis]) : index) * patches.dilations[axis];
      half.offset += half.place[axis] * patches.strides[axis];
    }
    return half;
  }

  const T* at(const Half& pixel, const Half& tap, bool& exists) const {
#pragma unroll
    for (int axis = 0; axis < kSpace; ++axis)
      exists &= u32(pixel.place[axis] + tap.place[axis]) < patches.sizes[axis];
    return data + pixel.offset + tap.offset;
  }
};
