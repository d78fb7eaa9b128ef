// What a short block costs an SM that holds few at a time, by how the block ends.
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

template <Work kWork>
void measure(const std::string& name, int shared_bytes, int resident) {
  constexpr int kWaves = 100;
  int* data = zeroed<int>(512 * 256);
  int kilohertz = 0;
  check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0));
  check(cudaFuncSetAttribute(short_block<kWork>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             shared_bytes));
  cudaEvent_t marks[4];
  for (int i = 0; i < 4; ++i) {
    check(cudaEventCreate(&marks[i]));
    short_block<kWork>
        <<<sm_count() * resident * kWaves*(i == 3 ? 2 : 1), 256, shared_bytes>>>(data);
    check(cudaEventRecord(marks[i]));
  }
  check(cudaDeviceSynchronize());
  float once = 0, twice = 0;
  check(cudaEventElapsedTime(&once, marks[1], marks[2]));
  check(cudaEventElapsedTime(&twice, marks[2], marks[3]));
  report(name, (twice - once) * kilohertz / kWaves, "cycles a wave");
}

int main() {
  for (const int resident : {1, 3}) {
    const int shared_bytes = (200 << 10) / resident;
    const std::string prefix = "block." + std::to_string(resident) + "_resident.";
    measure<kNothing>(prefix + "nothing", shared_bytes, resident);
    measure<kBarrier>(prefix + "barrier", shared_bytes, resident);
    measure<kStore>(prefix + "store", shared_bytes, resident);
    measure<kLoad>(prefix + "load", shared_bytes, resident);
    measure<kLoadAndStore>(prefix + "load_and_store", shared_bytes, resident);
  }
}
