// How fast blocks start, and what a short one costs an SM that holds few at a time.
#include "measure.h"

enum Work { kNothing, kStore, kLoad, kLoadAndStore, kBarrier };

template <Work kWork>
__global__ void short_block(int* data) {
  int* own = data + (blockIdx.x % 512) * blockDim.x + threadIdx.x;
  if (kWork == kStore) *own = 0;
  if (kWork == kLoad && __ldcg(own) != 0) *own = 0;
  if (kWork == kLoadAndStore) *own = __ldcg(own);
  if (kWork == kBarrier) __syncthreads();
}

// What `blocks` more add to a launch that has as many.
template <Work kWork>
double added_cycles(int blocks, int threads, int shared_bytes) {
  static int* data = zeroed<int>(512 * 1024);
  check(cudaFuncSetAttribute(short_block<kWork>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             shared_bytes));
  cudaEvent_t marks[4];
  for (cudaEvent_t& mark : marks) check(cudaEventCreate(&mark));
  const auto read = [&] {
    for (int i = 0; i < 4; ++i) {
      short_block<kWork><<<blocks*(i == 3 ? 2 : 1), threads, shared_bytes>>>(data);
      check(cudaEventRecord(marks[i]));
    }
    check(cudaDeviceSynchronize());
    float once = 0, twice = 0;
    check(cudaEventElapsedTime(&once, marks[1], marks[2]));
    check(cudaEventElapsedTime(&twice, marks[2], marks[3]));
    return (twice - once) * attribute(cudaDevAttrClockRate);
  };
  return median(read, runs > 2 ? runs : 1);
}

template <Work kWork>
void measure(const std::string& name, int resident) {
  constexpr int kWaves = 60;
  const int shared_bytes =
      attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) * 7 / 8 / resident;
  figure("block." + std::to_string(resident) + "_resident." + name, "cycles a wave", [&] {
    return added_cycles<kWork>(sm_count() * resident * kWaves, 256, shared_bytes) / kWaves;
  });
}

// The cycles of a few instructions on a value, which is the thread's index or is already there.
template <bool kReadsIndex>
__global__ void first_steps(uint32_t* taken) {
  uint32_t start, value, end;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(start)::"memory");
  value = start;
  if (kReadsIndex) asm volatile("mov.u32 %0, %%tid.x;" : "=r"(value)::"memory");
  if (value * value + start == 0x12345) return;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(end)::"memory");
  if (blockIdx.x == gridDim.x - 1) *taken = end - start;
}

template <bool kReadsIndex>
double cycles_of_first_steps() {
  static uint32_t* taken = zeroed<uint32_t>(1);
  return median([] {
    uint32_t count = 0;
    first_steps<kReadsIndex><<<40 * sm_count(), 1>>>(taken);
    check(cudaMemcpy(&count, taken, sizeof count, cudaMemcpyDeviceToHost));
    return count;
  });
}

// Only the first `staying` warps of each block have work, and not equally much.
__global__ void some_warps_stay(uint32_t staying) {
  if (threadIdx.x / 32 >= staying) return;
  const long long start = clock64();
  while (clock64() - start < 4000 + (scramble(blockIdx.x) >> 20)) __nanosleep(100);
  if (threadIdx.x == 0) note_span(start, clock64());
}

void measure_all() {
  // More blocks are resident than the occupancy says, if the warps that have left make room.
  for (const int staying : {1, 4, 8}) {
    figure("block." + std::to_string(staying) + "_of_8_warps_stay", "cycles a wave", [&] {
      constexpr int kWaves = 12;
      return cycles([&] { some_warps_stay<<<sm_count() * 8 * kWaves, 256>>>(staying); }) / kWaves;
    });
  }
  figure("special_register.latency", "cycles",
         [] { return cycles_of_first_steps<true>() - cycles_of_first_steps<false>(); });
  for (const int threads : {32, 256, 1024}) {
    const int blocks = sm_count() * 100;
    figure("block." + std::to_string(threads) + "_threads.interval", "cycles a block on the GPU",
           [&] { return added_cycles<kNothing>(blocks, threads, 0) / blocks; });
  }
  for (const int resident : {1, 3}) {
    measure<kNothing>("nothing", resident);
    measure<kBarrier>("barrier", resident);
    measure<kStore>("store", resident);
    measure<kLoad>("load", resident);
    measure<kLoadAndStore>("load_and_store", resident);
  }
}
