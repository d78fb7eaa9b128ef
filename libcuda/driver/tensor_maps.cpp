// Makes the maps that describe tensors to bulk copies.
#include <cstring>

#include "config/gpu.h"
#include "driver/call.h"
#include "exec/memory/tensor_map.h"

namespace warpsim::driver {
namespace {

using exec::TensorMap;
using Element = TensorMap::Element;

constexpr u32 kGrain = 16;

struct Tensor {
  CUtensorMapDataType type;
  u32 rank;
  const void* address;
  const cuuint64_t* sizes;
  const cuuint64_t* strides;
  const cuuint32_t* steps;
  CUtensorMapInterleave interleave;
  CUtensorMapSwizzle swizzle;
  CUtensorMapL2promotion promotion;
  CUtensorMapFloatOOBfill fill;
};

u32 alignment_of(const TensorMap& map) {
  return map.interleave == CU_TENSOR_MAP_INTERLEAVE_32B ? 32 : kGrain;
}

void set_address(TensorMap& map, const void* address) {
  map.address = exec::address_of(address);
  require(map.address % alignment_of(map) == 0);
}

TensorMap map_of(const Tensor& tensor) {
  constexpr Element kElements[] = {
      Element::kU8,     Element::kU16,  Element::kU32,    Element::kS32, Element::kU64,
      Element::kS64,    Element::kF16,  Element::kF32,    Element::kF64, Element::kBf16,
      Element::kF32Ftz, Element::kTf32, Element::kTf32Ftz};
  require(u32{tensor.type} < std::size(kElements) && tensor.rank >= 1 &&
          tensor.rank <= TensorMap::kMostDimensions && tensor.sizes != nullptr &&
          tensor.strides != nullptr && tensor.steps != nullptr &&
          u32{tensor.interleave} <= CU_TENSOR_MAP_INTERLEAVE_32B &&
          u32{tensor.swizzle} <= CU_TENSOR_MAP_SWIZZLE_128B &&
          u32{tensor.promotion} <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B &&
          u32{tensor.fill} <= (tensor.type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16 ? 1U : 0U));
  require(tensor.interleave == CU_TENSOR_MAP_INTERLEAVE_NONE || tensor.rank >= 3);
  TensorMap map{.last_dimension = static_cast<u8>(tensor.rank - 1),
                .element = kElements[tensor.type],
                .interleave = static_cast<u8>(tensor.interleave),
                .swizzle = static_cast<u8>(tensor.swizzle),
                .fills_with_nan = tensor.fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
                .promotion = static_cast<exec::FetchSize>(tensor.promotion)};
  set_address(map, tensor.address);
  for (u32 axis = 0; axis < tensor.rank; ++axis) {
    require(tensor.sizes[axis] - 1 < u64{1} << 32 && tensor.steps[axis] - 1 < 8);
    map.last_index[axis] = tensor.sizes[axis] - 1;
    map.steps[axis] = tensor.steps[axis];
    if (axis == 0) continue;
    map.strides[axis - 1] = tensor.strides[axis - 1];
    require(map.strides[axis - 1] % alignment_of(map) == 0 && map.strides[axis - 1] < u64{1} << 40);
  }
  return map;
}

// `make()` returns what goes into `place`.
template <class Make>
CUresult encode(CUtensorMap* place, Make make) {
  return locked([&](Call& held) {
    require(gpu::architecture(held.device().config()) >= 90, cudaErrorNotSupported);
    require(place != nullptr && exec::address_of(place) % 64 == 0);
    const TensorMap map = make();
    require(map.row_bytes() % kGrain == 0);
    require(u64{map.rows()} * map.row_bytes() <= held.device().config()[gpu::kSharedPerSm].count);
    require(map.interleave != 0 || map.swizzle == 0 || map.row_bytes() <= kGrain << map.swizzle);
    std::memset(place, 0, sizeof *place);
    std::memcpy(place, &map, sizeof map);
  });
}

}  // namespace

extern "C" CUresult cuTensorMapEncodeTiled(
    CUtensorMap* place, CUtensorMapDataType type, cuuint32_t rank, void* address,
    const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
    const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
    CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return encode(place, [&] {
    TensorMap map =
        map_of({type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill});
    for (u32 axis = 0; axis < rank; ++axis) {
      require(box != nullptr && box[axis] - 1 < 256);
      map.box[axis] = box[axis];
    }
    return map;
  });
}

extern "C" CUresult cuTensorMapEncodeIm2col(
    CUtensorMap* place, CUtensorMapDataType type, cuuint32_t rank, void* address,
    const cuuint64_t* sizes, const cuuint64_t* strides, const int* lower, const int* upper,
    cuuint32_t channels, cuuint32_t pixels, const cuuint32_t* steps,
    CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
    CUtensorMapFloatOOBfill fill) {
  return encode(place, [&] {
    TensorMap map =
        map_of({type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill});
    require(rank >= 3 && lower != nullptr && upper != nullptr && channels - 1 < 256 &&
            pixels - 1 < 1024);
    map.is_im2col = true;
    map.box = {static_cast<u16>(channels), static_cast<u16>(pixels)};
    // The axes share 16 bits.
    const s64 limit = s64{1} << (16 / (rank - 2) - 1);
    for (u32 axis = 0; axis < rank - 2; ++axis) {
      require(std::min(lower[axis], upper[axis]) >= -limit &&
              std::max(lower[axis], upper[axis]) < limit &&
              static_cast<s64>(sizes[axis + 1]) + upper[axis] > lower[axis]);
      map.lower_corner[axis] = lower[axis];
      map.upper_corner[axis] = upper[axis];
    }
    return map;
  });
}

extern "C" CUresult cuTensorMapReplaceAddress(CUtensorMap* place, void* address) {
  return encode(place, [&] {
    TensorMap map;
    std::memcpy(static_cast<void*>(&map), place, sizeof map);
    require(map.element <= Element::kTf32Ftz && map.swizzle <= CU_TENSOR_MAP_SWIZZLE_128B);
    set_address(map, address);
    return map;
  });
}

}  // namespace warpsim::driver
