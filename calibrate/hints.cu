// What cache hints do. Each figure is the latency of loads that come after the hinted accesses,
// which tells where their data then is. Before sm_80 most hints do not exist, and are left out.
#include <cuda.h>

#include "accesses.h"

constexpr size_t kAll = 2048 * kMiB;
constexpr int kProbes = 500;

static char* data;

// A range that L2 has long forgotten.
static char* cold(size_t bytes) {
  static size_t used = 0;
  used = (used + bytes > kAll ? 0 : used) + bytes;
  return data + used - bytes;
}

enum class Hint {
  kNone,
  kStreaming,
  kLastUse,
  kPrefetchL1,
  kPrefetchL2,
  kNoAllocate,
  kFetch128,
  kFetch256,
  kFirst,
  kLast,
  kStore,
  kStoreStreaming,
  kStoreFirst,
  kBulkPrefetch,
};

#define LOAD(how) asm volatile("ld.global" how ".u32 %0, [%1];" : "=r"(value) : "l"(at))
#define WITH_POLICY(which, access)                                                          \
  asm volatile("{.reg .b64 p; createpolicy.fractional.L2::" which ".b64 p, 1.0;" access "}" \
               : "+r"(value)                                                                \
               : "l"(at))

template <Hint H>
__device__ uint32_t access(char* at) {
  uint32_t value = 0;
  if (H == Hint::kNone) LOAD("");
  if (H == Hint::kStreaming) LOAD(".cs");
  if (H == Hint::kLastUse) LOAD(".lu");
  if (H == Hint::kNoAllocate) LOAD(".L1::no_allocate");
  if (H == Hint::kFetch128) LOAD(".L2::128B");
  if (H == Hint::kPrefetchL1) asm volatile("prefetch.global.L1 [%0];" ::"l"(at));
  if (H == Hint::kPrefetchL2) asm volatile("prefetch.global.L2 [%0];" ::"l"(at));
  if (H == Hint::kStore) __stwb(reinterpret_cast<uint32_t*>(at), 0);
  if (H == Hint::kStoreStreaming) __stcs(reinterpret_cast<uint32_t*>(at), 0);
#if __CUDA_ARCH__ >= 800
  if (H == Hint::kFetch256) LOAD(".L2::256B");
  if (H == Hint::kFirst) WITH_POLICY("evict_first", "ld.global.L2::cache_hint.u32 %0, [%1], p;");
  if (H == Hint::kLast) WITH_POLICY("evict_last", "ld.global.L2::cache_hint.u32 %0, [%1], p;");
  if (H == Hint::kStoreFirst)
    WITH_POLICY("evict_first", "st.global.L2::cache_hint.u32 [%1], %0, p;");
#endif
#if __CUDA_ARCH__ >= 900
  if (H == Hint::kBulkPrefetch)
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], 256;" ::"l"(at));
#endif
  return value;
}

// One access at a time, once all that the hints bring has long arrived.
__device__ void probe(char* range, int count, int pitch, uint32_t value, uint32_t nothing) {
  for (const long long start = clock64(); clock64() - start < 20000 + (value & nothing);) {
  }
  Stopwatch stopwatch;
#pragma unroll 1
  for (int i = 0; i < count; ++i)
    value = access<Hint::kNone>(range + i * pitch + (value & nothing));
  if ((value & nothing) != 0) range[0] = 1;
}

template <Hint H>
__global__ void hint_and_probe(char* range, int count, int pitch, int offset, uint32_t nothing) {
  uint32_t value = 0;
#pragma unroll 1
  for (int i = 0; i < count; ++i) value = access<H>(range + i * pitch + (value & nothing));
  probe(range + offset, count, pitch, value, nothing);
}

// The probe is `offset` bytes after the hinted word.
template <Hint H>
void neighbour(const std::string& name, int offset) {
  figure("hints." + name + ".then_at_" + std::to_string(offset), "cycles", [&] {
    return cycles([&] { hint_and_probe<H><<<1, 1>>>(cold(2 * kMiB), 200, 17 * 256, offset, 0); }) /
           200;
  });
}

// Each thread touches one sector, so that few instructions cover much.
template <Hint H>
__global__ void sweep(char* range, size_t bytes) {
  constexpr size_t kStep = H >= Hint::kStore ? 4 : 32;
  const size_t all = kStep * gridDim.x * blockDim.x;
  uint32_t sum = 0;
#pragma unroll 4
  for (size_t at = kStep * (blockIdx.x * blockDim.x + threadIdx.x); at < bytes; at += all)
    sum |= access<H>(range + at);
  if (sum == 0x12345678) range[0] = 1;
}

static void set_window(char* range, size_t bytes, float ratio, cudaAccessProperty hit) {
  cudaStreamAttrValue value{};
  value.accessPolicyWindow = {range, bytes, ratio, hit, cudaAccessPropertyStreaming};
  check(cudaStreamSetAttribute(cudaStreamPerThread, cudaStreamAttributeAccessPolicyWindow, &value));
}

struct Keeping {
  size_t mib = 8;
  int tenths = 3;    // of the most that can be set aside
  float window = 0;  // the hit ratio of a persisting window over the range
  bool resets = false;
};

// A range is read with the hint `Kept`, and then more than L2 holds is swept with `Passing`.
template <Hint Kept, Hint Passing>
void survival(const std::string& name, Keeping how = {}) {
  const size_t most_aside = attribute(cudaDevAttrMaxPersistingL2CacheSize);
  const size_t passing = attribute(cudaDevAttrL2CacheSize) / kMiB / 2 * 3 * kMiB;
  const auto once = [&] {
    if (most_aside != 0) {
      check(cudaCtxResetPersistingL2Cache());
      check(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, most_aside / 10 * how.tenths));
    }
    const size_t bytes = how.mib * kMiB;
    char* kept = cold(bytes);
    if (how.window != 0) set_window(kept, bytes, how.window, cudaAccessPropertyPersisting);
    sweep<Kept><<<sm_count(), 1024, 0, cudaStreamPerThread>>>(kept, bytes);
    if (how.window != 0) set_window(nullptr, 0, 0, cudaAccessPropertyNormal);
    check(cudaDeviceSynchronize());
    if (how.resets) check(cudaCtxResetPersistingL2Cache());
    sweep<Passing><<<sm_count(), 1024>>>(cold(passing), passing);
    const uint32_t stride = (bytes / kProbes / 128 - 1 | 1) * 128;
    return cycles_once([&] { chase<Step::kLoad><<<1, 1>>>(kept, stride, ~0U, kProbes, 0); }) /
           kProbes;
  };
  figure("hints.kept." + name, "cycles", [&] { return median(once, runs > 2 ? runs : 1); });
}

// L2 is full of other lines. A range is read with `Earlier` and with `Later`, and then `mib` more.
template <Hint Earlier, Hint Later>
void in_full_cache(const std::string& name, size_t mib) {
  const auto once = [&] {
    const size_t all = attribute(cudaDevAttrL2CacheSize) / kMiB * kMiB;
    sweep<Hint::kNone><<<sm_count(), 1024>>>(cold(all), all);
    char* kept = cold(8 * kMiB);
    sweep<Earlier><<<sm_count(), 1024>>>(kept, 8 * kMiB);
    sweep<Later><<<sm_count(), 1024>>>(kept, 8 * kMiB);
    sweep<Hint::kNone><<<sm_count(), 1024>>>(cold(mib * kMiB), mib * kMiB);
    return cycles_once([&] { chase<Step::kLoad><<<1, 1>>>(kept, 129 * 128, ~0U, kProbes, 0); }) /
           kProbes;
  };
  figure("hints.full." + name, "cycles", [&] { return median(once, runs > 2 ? runs : 1); });
}

constexpr int kRows = 200;
constexpr int kPitch = 17 * 256;

// A tensor copy reads 32 bytes of each row, and the probes come `offset` bytes after those.
__global__ void copy_and_probe(const __grid_constant__ CUtensorMap map, char* range, int offset,
                               uint32_t nothing) {
#if __CUDA_ARCH__ >= 900
  __shared__ alignas(128) char box[32 * kRows];
  __shared__ uint64_t barrier;
  asm volatile(
      "mbarrier.init.shared.b64 [%1], 1; fence.proxy.async;"
      "mbarrier.arrive.expect_tx.shared.b64 _, [%1], %3;"
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%2, {%4, %4}], [%1];" ::"r"(uint32_t(__cvta_generic_to_shared(box))),
      "r"(uint32_t(__cvta_generic_to_shared(&barrier))), "l"(&map), "n"(32 * kRows), "r"(0));
#endif
  probe(range + offset, kRows, kPitch, 0, nothing);
}

static void promotion(const std::string& name, CUtensorMapL2promotion size, int offset) {
  figure("hints." + name + ".then_at_" + std::to_string(offset), "cycles", [&] {
    decltype(&cuTensorMapEncodeTiled) encode = nullptr;
    check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled",
                                           reinterpret_cast<void**>(&encode), 12000, 0));
    const cuuint64_t sizes[] = {kPitch, kRows}, strides[] = {kPitch};
    const cuuint32_t box[] = {32, kRows}, steps[] = {1, 1};
    const auto launch = [&] {
      char* range = cold(2 * kMiB);
      CUtensorMap map;
      encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, range, sizes, strides, box, steps,
             CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, size,
             CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
      copy_and_probe<<<1, 1>>>(map, range, offset, 0);
    };
    return cycles(launch) / kRows;
  });
}

void measure_all() {
  using H = Hint;
  check(cudaMalloc(&data, kAll));
  const int major = attribute(cudaDevAttrComputeCapabilityMajor);
  for (const int offset : {0, 32, 64}) neighbour<H::kNone>("none", offset);
  neighbour<H::kNoAllocate>("no_allocate", 0);
  neighbour<H::kStreaming>("streaming", 0);
  for (const int offset : {64, 128}) neighbour<H::kFetch128>("fetch_128B", offset);
  for (const int offset : {0, 32, 64}) neighbour<H::kPrefetchL2>("prefetch_l2", offset);
  for (const int offset : {0, 64}) neighbour<H::kPrefetchL1>("prefetch_l1", offset);
  in_full_cache<H::kStreaming, H::kStreaming>("streaming_twice", 0);
  in_full_cache<H::kNone, H::kNone>("plain_twice", 8);
  in_full_cache<H::kNone, H::kStreaming>("plain_then_streaming", 8);
  in_full_cache<H::kStreaming, H::kNone>("streaming_then_plain", 8);
  survival<H::kNone, H::kNone>("plain");
  survival<H::kNone, H::kStreaming>("past_streaming");
  survival<H::kNone, H::kLastUse>("past_last_use");
  survival<H::kNone, H::kNoAllocate>("past_no_allocate");
  survival<H::kNone, H::kStore>("past_stores");
  survival<H::kNone, H::kStoreStreaming>("past_streaming_stores");
  if (major < 8) return;
  for (const int offset : {64, 128}) neighbour<H::kFetch256>("fetch_256B", offset);
  if (major >= 9) {
    neighbour<H::kBulkPrefetch>("bulk_prefetch", 128);
    promotion("no_promotion", CU_TENSOR_MAP_L2_PROMOTION_NONE, 64);
    promotion("promotion_128B", CU_TENSOR_MAP_L2_PROMOTION_L2_128B, 64);
    promotion("promotion_256B", CU_TENSOR_MAP_L2_PROMOTION_L2_256B, 128);
  }
  survival<H::kNone, H::kFirst>("past_evict_first");
  survival<H::kNone, H::kStoreFirst>("past_evict_first_stores");
  survival<H::kLast, H::kNone>("evict_last_4MiB", {4});
  survival<H::kLast, H::kNone>("evict_last_8MiB", {8});
  survival<H::kLast, H::kNone>("evict_last_16MiB", {16});
  survival<H::kLast, H::kNone>("evict_last_none_aside", {8, 0});
  survival<H::kLast, H::kNone>("evict_last_16MiB_all_aside", {16, 10});
  survival<H::kNone, H::kNone>("window_all", {8, 10, 1});
  survival<H::kNone, H::kNone>("window_none_aside", {8, 0, 1});
  survival<H::kNone, H::kNone>("window_32MiB", {32, 10, 1});
  survival<H::kNone, H::kNone>("window_half", {8, 10, 0.5});
  survival<H::kNone, H::kNone>("window_reset", {8, 10, 1, true});
}
