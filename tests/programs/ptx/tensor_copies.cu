// Bulk copies through tensor maps, and the making and changing of such maps.
#include <array>

#include "hopper.h"

constexpr int kTileBytes = 16384;
constexpr int kTensorBytes = 1 << 18;

struct Place {
  int at[5];
  uint16_t offsets[3];
};

// `text` finds the tile in %0, the map in %1, an mbarrier in %2, coordinates in %3 to %7 and
// offsets in %8 to %10.
#define COPY(text)                                                                           \
  PTX(text, IN("r"(in_shared(tile) + shift), "l"(map), "r"(barrier.address()), "r"(p.at[0]), \
               "r"(p.at[1]), "r"(p.at[2]), "r"(p.at[3]), "r"(p.at[4]), "h"(p.offsets[0]),    \
               "h"(p.offsets[1]), "h"(p.offsets[2])));                                       \
  break
#define LOAD(form, coordinates, offsets)                                                  \
  COPY("cp.async.bulk.prefetch.tensor." form ".L2.global [%1, {" coordinates "}]" offsets \
       ";"                                                                                \
       "cp.async.bulk.tensor." form                                                       \
       ".shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {" coordinates    \
       "}], [%2]" offsets ";")
#define STORE(kind, form, coordinates)                                                     \
  COPY(kind ".async.bulk.tensor." form ".global.shared::cta.bulk_group [%1, {" coordinates \
            "}], [%0];")

enum Form {
  kLoad = 0,
  kLoadColumns = 3,
  kStore = 8,
  kStoreColumns = 11,
  kAdd = 20,
  kMin,
  kMax,
  kInc,
  kDec,
  kAnd,
  kOr,
  kXor
};

__device__ void copy(const CUtensorMap* map, int form, Place p, uint32_t bytes, int shift,
                     uint8_t* memory) {
  __shared__ Mbarrier barrier;
  uint8_t* tile = aligned_shared();
  for (int i = threadIdx.x; i < kTileBytes; i += blockDim.x) tile[i] = memory[i];
  if (threadIdx.x == 0) barrier.init(1);
  PTX("fence.proxy.async;", ALONE);
  __syncthreads();
  if (threadIdx.x == 0) {
    barrier.arrive_expecting(form <= kStore ? bytes : 0);
    switch (form) {
      case kLoad + 1:
        LOAD("1d", "%3", "");
      case kLoad + 2:
        LOAD("2d.tile", "%3, %4", "");
      case kLoad + 3:
        LOAD("3d", "%3, %4, %5", "");
      case kLoad + 4:
        LOAD("4d", "%3, %4, %5, %6", "");
      case kLoad + 5:
        LOAD("5d", "%3, %4, %5, %6, %7", "");
      case kLoadColumns + 3:
        LOAD("3d.im2col", "%3, %4, %5", ", {%8}");
      case kLoadColumns + 4:
        LOAD("4d.im2col", "%3, %4, %5, %6", ", {%8, %9}");
      case kLoadColumns + 5:
        LOAD("5d.im2col", "%3, %4, %5, %6, %7", ", {%8, %9, %10}");
      case kStore + 1:
        STORE("cp", "1d", "%3");
      case kStore + 2:
        STORE("cp", "2d", "%3, %4");
      case kStore + 3:
        STORE("cp", "3d.tile", "%3, %4, %5");
      case kStore + 5:
        STORE("cp", "5d", "%3, %4, %5, %6, %7");
      case kStoreColumns + 4:
        STORE("cp", "4d.im2col_no_offs", "%3, %4, %5, %6");
      case kAdd:
        STORE("cp.reduce", "2d.add", "%3, %4");
      case kMin:
        STORE("cp.reduce", "2d.min", "%3, %4");
      case kMax:
        STORE("cp.reduce", "2d.max", "%3, %4");
      case kInc:
        STORE("cp.reduce", "2d.inc", "%3, %4");
      case kDec:
        STORE("cp.reduce", "2d.dec", "%3, %4");
      case kAnd:
        STORE("cp.reduce", "2d.and", "%3, %4");
      case kOr:
        STORE("cp.reduce", "2d.or", "%3, %4");
      case kXor:
        STORE("cp.reduce", "2d.xor", "%3, %4");
    }
    PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;", ALONE);
  }
  barrier.wait(0);
  for (int i = threadIdx.x; i < kTileBytes; i += blockDim.x) memory[i] = tile[i];
}

__global__ void copy_by_parameter(const __grid_constant__ CUtensorMap map, int form, Place place,
                                  uint32_t bytes, int shift, uint8_t* memory) {
  PTX("prefetch.tensormap [%0];", IN("l"(&map)));
  copy(&map, form, place, bytes, shift, memory);
}

// Makes a map from nothing, as Triton does.
__global__ void copy_by_own_map(CUtensorMap* map, const void* tensor, uint8_t* memory) {
  uint8_t* draft = aligned_shared();
  if (threadIdx.x < 32) {
    reinterpret_cast<uint32_t*>(draft)[threadIdx.x] = 0;
    __syncwarp();
#define SET(field, type, values) \
  "tensormap.replace.tile." field ".shared::cta.b1024." type " [%0], " values ";"
    if (threadIdx.x == 0) {
      PTX(SET("global_address", "b64", "%1") SET("rank", "b32", "1") SET("box_dim", "b32", "0, 32")
              SET("box_dim", "b32", "1, 8") SET("global_dim", "b32", "0, 100")
                  SET("global_dim", "b32", "1, 3") SET("global_stride", "b64", "0, %2")
                      SET("element_stride", "b32", "0, 1") SET("element_stride", "b32", "1, 1")
                          SET("elemtype", "b32", "6") SET("interleave_layout", "b32", "0")
                              SET("swizzle_mode", "b32", "2") SET("fill_mode", "b32", "1"),
          IN("r"(in_shared(draft)), "l"(tensor), "l"(uint64_t{208})));
    }
    __syncwarp();
    PTX("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
        "[%0], [%1], 128;",
        IN("l"(map), "r"(in_shared(draft))));
    if (threadIdx.x == 0) {
      PTX("tensormap.replace.tile.global_dim.global.b1024.b32 [%0], 1, 20; "
          "fence.proxy.tensormap::generic.release.gpu;"
          "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;",
          IN("l"(map)));
    }
  }
  __syncthreads();
  copy(map, kLoad + 2, {80, 15}, 512, 0, memory);
}

struct Tensor {
  CUtensorMapDataType type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  uint32_t element_bytes = 2;
  std::vector<cuuint64_t> sizes;
  std::vector<cuuint32_t> box;  // for im2col, channels and pixels
  int swizzle = 0;
  int fill = 0;
  std::array<cuuint32_t, 5> steps{1, 1, 1, 1, 1};
  std::vector<int> lower, upper;
  int interleave = 0;

  uint32_t unit_bytes() const { return interleave == 0 ? element_bytes : 16 * interleave; }

  CUresult encode(CUtensorMap* map, void* address) const {
    cuuint64_t strides[6] = {(sizes[0] * unit_bytes() + 15) / 16 * 16};
    for (size_t axis = 1; axis < sizes.size(); ++axis)
      strides[axis] = strides[axis - 1] * sizes[axis];
    const auto layout = static_cast<CUtensorMapInterleave>(interleave);
    const auto pattern = static_cast<CUtensorMapSwizzle>(swizzle);
    const auto filling = static_cast<CUtensorMapFloatOOBfill>(fill);
    return lower.empty()
               ? cuTensorMapEncodeTiled(map, type, sizes.size(), address, sizes.data(), strides,
                                        box.data(), steps.data(), layout, pattern,
                                        CU_TENSOR_MAP_L2_PROMOTION_L2_128B, filling)
               : cuTensorMapEncodeIm2col(map, type, sizes.size(), address, sizes.data(), strides,
                                         lower.data(), upper.data(), box[0], box[1], steps.data(),
                                         layout, pattern, CU_TENSOR_MAP_L2_PROMOTION_NONE, filling);
  }

  uint32_t box_bytes() const {
    uint32_t bytes = box[0] * unit_bytes();
    for (size_t axis = 1; axis < box.size(); ++axis) {
      if (interleave != 0 && axis == box.size() - 2) continue;
      bytes *= lower.empty() ? (box[axis] + steps[axis] - 1) / steps[axis] : box[axis];
    }
    return bytes;
  }
};

void run(const std::string& name, const Tensor& tensor, int form, Place place, int shift = 0) {
  uint8_t* global = random_array<uint8_t>(kTensorBytes);
  uint8_t* tile = random_array<uint8_t>(kTileBytes);
  CUtensorMap map;
  CHECK(static_cast<cudaError_t>(tensor.encode(&map, tile)));
  CHECK(static_cast<cudaError_t>(cuTensorMapReplaceAddress(&map, global)));
  if (form < kAdd) form += tensor.sizes.size();
  copy_by_parameter<<<1, 128, kTileBytes>>>(map, form, place, tensor.box_bytes(), shift, tile);
  finish();
  show_digest(name, form <= kStore ? tile : global, kTileBytes);
  CHECK(cudaFree(global));
  CHECK(cudaFree(tile));
}

Tensor halves(std::vector<cuuint64_t> sizes, std::vector<cuuint32_t> box, int swizzle = 0,
              int fill = 0) {
  return {CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, sizes, box, swizzle, fill};
}

Tensor stepping(Tensor tensor, std::array<cuuint32_t, 5> steps) {
  tensor.steps = steps;
  return tensor;
}

Tensor columns(Tensor tensor, std::vector<int> lower, std::vector<int> upper) {
  tensor.lower = lower;
  tensor.upper = upper;
  return tensor;
}

void copy_boxes() {
  for (const int form : {kLoad, kStore}) {
    const std::string verb = form == kLoad ? "load " : "store ";
    run(verb + "1D", halves({1000}, {256}), form, {904});
    run(verb + "2D", halves({96, 50}, {24, 10}), form, {16, 3});
    run(verb + "2D past the end", halves({101, 50}, {24, 10}), form, {88, 45});
    run(verb + "2D outside", halves({96, 50}, {24, 10}), form, {96, 3});
    run(verb + "3D with steps", stepping(halves({40, 11, 9}, {16, 7, 6}), {1, 2, 3}), form,
        {8, 6, 2});
    run(verb + "5D", halves({16, 3, 4, 5, 6}, {8, 2, 3, 2, 4}), form, {8, 2, 1, 0, 3});
    for (const int interleave : {1, 2}) {
      Tensor tensor = halves({9, 4, 3}, {8, 3, 2}, interleave - 1);
      tensor.interleave = interleave;
      run(verb + "interleaved by " + std::to_string(16 * interleave), tensor, form, {3, 1, 0});
    }
    for (int swizzle = 1; swizzle <= 3; ++swizzle) {
      const std::string name = verb + "swizzled over " + std::to_string(16 << swizzle);
      run(name, halves({96, 50}, {8U << swizzle, 21}, swizzle), form, {16, 3});
      run(name + ", a line further", halves({96, 50}, {8U << swizzle, 21}, swizzle), form, {16, 3},
          384);
      run(name + ", with short rows", halves({96, 50}, {4U << swizzle, 21}, swizzle), form,
          {16, 3});
    }
  }
  run("load 4D before the start", halves({24, 5, 4, 3}, {32, 4, 3, 2}), kLoad, {-8, -1, 2, -1});
  run("load 3D columns", columns(halves({32, 9, 7}, {16, 20}), {-1}, {-2}), kLoadColumns,
      {{8, 2, 1}, {2}});
  run("load 4D columns", columns(halves({64, 9, 14, 3}, {64, 100}, 3), {-1, -2}, {-1, 0}),
      kLoadColumns, {{0, 7, 4, 2}, {1, 2}});
  run("load 5D columns with steps",
      stepping(columns(halves({8, 7, 6, 5, 2}, {16, 64}), {-1, 0, -1}, {0, -1, 1}),
               {1, 2, 3, 1, 1}),
      kLoadColumns, {{0, 1, 0, 2, 0}, {1, 0, 2}});
  run("store 4D columns", columns(halves({16, 9, 8, 3}, {16, 50}), {1, 0}, {-1, -2}), kStoreColumns,
      {0, 3, 4, 0});
}

void copy_types() {
  const uint32_t sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  const std::vector<int> reductions[] = {{},
                                         {},
                                         {kAdd, kMin, kInc, kDec, kAnd},
                                         {kAdd, kMax},
                                         {kAdd, kMax, kOr, kXor},
                                         {kMin},
                                         {kAdd, kMin, kMax},
                                         {kAdd},
                                         {},
                                         {kAdd, kMin, kMax},
                                         {kAdd},
                                         {},
                                         {}};
  for (int type = 0; type < 13; ++type) {
    const Tensor tensor{
        static_cast<CUtensorMapDataType>(type), sizes[type], {64, 60}, {32, 60}, 0, type >= 6};
    const std::string name = " type " + std::to_string(type);
    run("load" + name, tensor, kLoad, {16, -5});
    run("store" + name, tensor, kStore, {16, 0});
    for (const int form : reductions[type])
      run("reduce " + std::to_string(form - kAdd) + name, tensor, form, {16, 0});
  }
}

void refuse_maps(uint8_t* address) {
  alignas(128) CUtensorMap maps[2];
#define REFUSE(call) std::printf("%s: %d\n", #call, call)
  REFUSE(halves({64, 64}, {8, 8}).encode(maps, address + 8));
  REFUSE(halves({64, 64}, {8, 8}).encode(nullptr, address));
  REFUSE(halves({64, 64}, {8, 8}).encode(maps, nullptr));
  REFUSE(halves({64, 0}, {8, 8}).encode(maps, address));
  REFUSE(halves({64, 64}, {4, 8}).encode(maps, address));
  REFUSE(halves({64, 64}, {8, 257}).encode(maps, address));
  REFUSE(halves({64, 64}, {8, 0}).encode(maps, address));
  REFUSE(halves({64, 64}, {64, 8}, 2).encode(maps, address));
  REFUSE(halves({64, 64}, {64, 8}, 4).encode(maps, address));
  REFUSE(halves({8, 8, 8, 8, 8, 8}, {8, 1, 1, 1, 1, 1}).encode(maps, address));
  REFUSE(stepping(halves({64, 64}, {8, 8}), {1, 9}).encode(maps, address));
  REFUSE((Tensor{CU_TENSOR_MAP_DATA_TYPE_INT32, 4, {64}, {8}, 0, 1}).encode(maps, address));
  REFUSE((Tensor{CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B, 1, {64}, {32}}).encode(maps, address));
  REFUSE(columns(halves({64, 8, 8, 8}, {8, 1025}), {0, 0}, {0, 0}).encode(maps, address));
  REFUSE(columns(halves({64, 8, 8, 8}, {8, 8}), {-129, 0}, {0, 0}).encode(maps, address));
  REFUSE(columns(halves({64, 8, 8, 8}, {8, 8}), {4, 0}, {-4, 0}).encode(maps, address));
}

int main() {
  uint8_t* tensor = random_array<uint8_t>(kTensorBytes);
  refuse_maps(tensor);
  copy_boxes();
  copy_types();
  uint8_t* tile = random_array<uint8_t>(kTileBytes);
  copy_by_own_map<<<1, 128, kTileBytes>>>(shared_array<CUtensorMap>(1), tensor, tile);
  finish();
  show_digest("load by a kernel's own map", tile, kTileBytes);
}
