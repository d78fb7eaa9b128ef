// Forms that no recorded program has, such as those whose values differ from run to run. The
// program checks them against the PTX manual, and prints the lines of the checks that fail.
#include "../support.h"

#define EXPECT(condition) \
  if (!(condition)) printf("line %d, thread %u\n", __LINE__, threadIdx.x)

// The text has the 32-bit result %0, the predicate p, and the sources %1 (32 bits) and %2 (64).
#define WORD(text, word, wide)                              \
  [&] {                                                     \
    uint32_t result;                                        \
    asm volatile("{.reg .pred p;" text ";}"                 \
                 : "=r"(result)                             \
                 : "r"(uint32_t(word)), "l"(uint64_t(wide)) \
                 : "memory");                               \
    return result;                                          \
  }()
#define TRUTH(text, word, wide) (WORD(text "; selp.u32 %0, 1, 0, p", word, wide) == 1)
#define SPECIAL(name) WORD("mov.u32 %0, %%" name, 0, 0)
#define WIDE(text, wide)                                         \
  [&] {                                                          \
    uint64_t result;                                             \
    asm volatile(text ";" : "=l"(result) : "l"(uint64_t(wide))); \
    return result;                                               \
  }()

constexpr uint32_t kThreads = 64;
constexpr uint32_t kDynamicShared = 4096;

__device__ void check_places(uint32_t sms, uint32_t warps_of_sm) {
  const uint32_t own = 1U << threadIdx.x % 32;
  EXPECT(SPECIAL("lanemask_eq") == own);
  EXPECT(SPECIAL("lanemask_lt") == own - 1);
  EXPECT(SPECIAL("lanemask_ge") == ~(own - 1));
  EXPECT(SPECIAL("lanemask_gt") == (~(own - 1) ^ own));
  EXPECT(SPECIAL("nwarpid") >= warps_of_sm && SPECIAL("warpid") < SPECIAL("nwarpid"));
  EXPECT(SPECIAL("nsmid") >= sms && SPECIAL("smid") < SPECIAL("nsmid"));
  EXPECT(SPECIAL("dynamic_smem_size") == kDynamicShared);
  EXPECT(SPECIAL("total_smem_size") >= kDynamicShared);
  EXPECT(SPECIAL("aggr_smem_size") >= SPECIAL("total_smem_size"));
  EXPECT((SPECIAL("tid.w") | SPECIAL("ntid.w") | SPECIAL("ctaid.w") | SPECIAL("nctaid.w")) == 0);
  const uint32_t begin = SPECIAL("reserved_smem_offset_begin");
  const uint32_t end = SPECIAL("reserved_smem_offset_end");
  EXPECT(begin <= end && end - begin <= SPECIAL("reserved_smem_offset_cap"));
  EXPECT(SPECIAL("reserved_smem_offset_0") <= end && SPECIAL("reserved_smem_offset_1") <= end);
}

// The driver sets these, so all that is known is that each thread reads the same.
#define SAME(n) EXPECT(__match_any_sync(~0U, SPECIAL("envreg" #n)) == ~0U);
#define SAME_TEN(n) \
  SAME(n##0)        \
  SAME(n##1) SAME(n##2) SAME(n##3) SAME(n##4) SAME(n##5) SAME(n##6) SAME(n##7) SAME(n##8) SAME(n##9)
__device__ void check_environment(){SAME_TEN() SAME_TEN(1) SAME_TEN(2) SAME(30) SAME(31)}

__device__ void check_clocks() {
  const uint64_t first = clock64();
  const uint32_t low = SPECIAL("clock");
  const uint32_t high = SPECIAL("clock_hi");
  const uint64_t last = clock64();
  EXPECT(low - uint32_t(first) <= last - first && first >> 32 <= high && high <= last >> 32);

  const uint64_t start = WIDE("mov.u64 %0, %%globaltimer", 0);
  const uint32_t low_time = SPECIAL("globaltimer_lo");
  const uint32_t high_time = SPECIAL("globaltimer_hi");
  const uint64_t end = WIDE("mov.u64 %0, %%globaltimer", 0);
  EXPECT(low_time - uint32_t(start) <= end - start);
  EXPECT(start >> 32 <= high_time && high_time <= end >> 32);
}

__device__ void check_warps() {
  const uint32_t lane = threadIdx.x % 32;
  EXPECT(WORD("match.all.sync.b32 %0, %1, -1", 7, 0) == ~0U);
  EXPECT(WORD("match.all.sync.b32 %0, %1, -1", lane, 0) == 0);
  EXPECT(WORD("match.any.sync.b64 %0, %2, -1", 0, uint64_t(lane / 16) << 40) == 0xFFFFU
                                                                                    << (lane & 16));
  EXPECT(WORD("redux.sync.and.b32 %0, %1, -1", 0x300 | lane, 0) == 0x300);
  EXPECT(WORD("redux.sync.or.b32 %0, %1, -1", 0x300 | lane, 0) == 0x31F);
  EXPECT(WORD("redux.sync.min.u32 %0, %1, -1", lane - 3, 0) == 0);
  EXPECT(WORD("redux.sync.max.u32 %0, %1, -1", lane - 3, 0) == ~0U);
  EXPECT(WORD("redux.sync.max.s32 %0, %1, -1", lane - 3, 0) == 28);
  const uint32_t elected = __ballot_sync(~0U, TRUTH("elect.sync _|p, -1", 0, 0));
  EXPECT(elected == 1U << WORD("elect.sync %0|p, -1", 0, 0));
}

#define WITH_ODD(text) "setp.ne.u32 p, %1, 0;" text
__device__ void check_barriers() {
  const uint32_t odd = threadIdx.x % 2;
  EXPECT(WORD(WITH_ODD("barrier.red.popc.u32 %0, 1, p"), odd, 0) == kThreads / 2);
  EXPECT(WORD(WITH_ODD("barrier.red.popc.u32 %0, 1, 64, p"), odd, 0) == kThreads / 2);
  EXPECT(!TRUTH(WITH_ODD("barrier.red.and.pred p, 1, p"), odd, 0));
  EXPECT(TRUTH(WITH_ODD("barrier.red.and.pred p, 1, 64, p"), 1, 0));
  EXPECT(TRUTH(WITH_ODD("barrier.red.or.pred p, 1, p"), odd, 0));
  EXPECT(!TRUTH(WITH_ODD("barrier.red.or.pred p, 1, 64, p"), 0, 0));

  __shared__ uint32_t handed[32];
  if (threadIdx.x >= 32) {
    handed[threadIdx.x - 32] = threadIdx.x;
    asm volatile("barrier.arrive 2, 64;" ::: "memory");
  } else {
    asm volatile("barrier.sync 2, 64;" ::: "memory");
    EXPECT(handed[threadIdx.x] == threadIdx.x + 32);
  }
  EXPECT(TRUTH("isspacep.shared::cluster p, %2", 0, handed));
}

__device__ void check_uniform_loads(const uint64_t* data) {
  EXPECT(!TRUTH("isspacep.shared::cluster p, %2", 0, data));
  EXPECT(WORD("ldu.u8 %0, [%2]", 0, data) == 0xF1);
  EXPECT(WORD("ldu.s8 %0, [%2]", 0, data) == 0xFFFFFFF1);
  EXPECT(WORD("ldu.u16 %0, [%2]", 0, data) == 0xF2F1);
  EXPECT(WORD("ldu.s16 %0, [%2]", 0, data) == 0xFFFFF2F1);
  EXPECT(WORD("ldu.u32 %0, [%2]", 0, data) == 0xF4F3F2F1);
  EXPECT(WIDE("ldu.u64 %0, [%1]", data) == 0x08070605F4F3F2F1);
}

__global__ void check(const uint64_t* data, uint64_t* grid, uint32_t sms, uint32_t warps_of_sm) {
  check_places(sms, warps_of_sm);
  check_environment();
  check_clocks();
  check_warps();
  check_barriers();
  check_uniform_loads(data);
  *grid = WIDE("mov.u64 %0, %%gridid", 0);
  if (threadIdx.x % 3 == 0) asm volatile("exit;");
  EXPECT(threadIdx.x % 3 != 0);
}

__global__ void breakpoint() { asm volatile("brkpt;"); }

int main() {
  cudaDeviceProp gpu;
  CHECK(cudaGetDeviceProperties(&gpu, 0));
  uint64_t* words = shared_array<uint64_t>(3);
  words[0] = 0x08070605F4F3F2F1;
  for (int launch = 1; launch <= 2; ++launch) {
    check<<<3, kThreads, kDynamicShared>>>(words, words + launch, gpu.multiProcessorCount,
                                           gpu.maxThreadsPerMultiProcessor / 32);
    finish();
  }
  if (words[1] == words[2]) std::puts("two grids had one id");
  breakpoint<<<1, 1>>>();
  if (cudaDeviceSynchronize() == cudaSuccess) std::puts("a breakpoint was passed");
  std::puts("done");
}
