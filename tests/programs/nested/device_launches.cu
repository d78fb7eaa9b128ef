// Dynamic parallelism: the order of a kernel's launches, and the device runtime's answers.
#include "../support.h"

constexpr int kSlots = 256;

struct Log {
  int count;
  int entries[kSlots];
};

// It takes longer the more `delay` is, so that a wrong order would show.
__global__ void note(Log* log, int entry, int delay = 0) {
  for (int i = 0; i < delay; ++i) __nanosleep(2000);
  log->entries[atomicAdd(&log->count, 1)] = entry;
}

__global__ void note_through_child(Log* log, int entry) { note<<<1, 1>>>(log, entry, 20); }

__global__ void note_in_tail(Log* log, int entry) {
  note<<<1, 1, 0, cudaStreamTailLaunch>>>(log, entry + 1);
  note<<<1, 1, 0, cudaStreamFireAndForget>>>(log, entry, 20);
}

__global__ void in_default_stream(Log* log) {
  for (int turn = 0; turn < 3; ++turn) {
    if (threadIdx.x == 40 - 20 * turn) note_through_child<<<1, 1>>>(log, turn);
    __syncthreads();
  }
  if (threadIdx.x == 0) note<<<1, 1>>>(log, 3);
}

__global__ void tails(Log* log) {
  note_in_tail<<<1, 1, 0, cudaStreamTailLaunch>>>(log, 3);
  note<<<1, 1, 0, cudaStreamTailLaunch>>>(log, 5);
  note_in_tail<<<1, 1>>>(log, 0);
  note<<<1, 1>>>(log, 2);
}

__global__ void with_events(Log* log) {
  cudaStream_t first, second;
  cudaEvent_t event;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  note<<<1, 1, 0, first>>>(log, 0, 40);
  cudaEventRecord(event, first);
  cudaStreamWaitEvent(second, event, 0);
  note<<<1, 1, 0, second>>>(log, 1, 20);
  cudaEventRecord(event, second);
  cudaStreamWaitEvent(0, event, 0);
  note<<<1, 1>>>(log, 2);
  cudaEventDestroy(event);
  cudaStreamDestroy(first);
  cudaStreamDestroy(second);
}

__global__ void per_thread(Log* log) {
  note<<<1, 1, 0, cudaStreamPerThread>>>(log, 0, 20);
  note<<<1, 1, 0, cudaStreamPerThread>>>(log, 1);
}

__global__ void release(int* block, Log* log) {
  log->entries[log->count++] = block[5];
  cudaFree(block);
}

__global__ void copies(Log* log) {
  int* block = nullptr;
  cudaMalloc(&block, 64);
  for (int i = 0; i < 16; ++i) block[i] = i, log->entries[i] = 0x01010101;
  log->count = 16;
  // NVIDIA's device runtime writes zeros whatever it is asked for.
  cudaMemsetAsync(log->entries + 2, 0, 14);
  cudaMemcpyAsync(log->entries, block + 8, 12, cudaMemcpyDeviceToDevice);
  cudaMemcpy2DAsync(log->entries + 4, 8, block + 1, 16, 4, 3, cudaMemcpyDeviceToDevice);
  cudaMemset2DAsync(log->entries + 10, 8, 0, 3, 2);
  cudaMemset3DAsync({log->entries + 14, 2, 2, 2}, 0, {1, 1, 2});
  cudaMemcpy3DParms volume{};
  volume.srcPtr = {block, 8, 8, 2};
  volume.srcPos = {4, 1, 1};
  volume.dstPtr = {log->entries + 3, 8, 8, 1};
  volume.extent = {4, 1, 1};
  volume.kind = cudaMemcpyDeviceToDevice;
  cudaMemcpy3DAsync(&volume);
  release<<<1, 1>>>(block, log);
}

struct Arguments {
  char letter;
  double numbers[40];
};

template <int kOffset>
__global__ void sum_up(short first, Arguments arguments, Log* log) {
  extern __shared__ int words[];
  words[threadIdx.y] = threadIdx.y;
  __syncthreads();
  atomicAdd(&log->entries[kOffset], first + arguments.letter + words[2] + blockIdx.z +
                                        static_cast<int>(arguments.numbers[39]));
}

__device__ void (*chosen)(short, Arguments, Log*) = sum_up<1>;

__global__ void from_every_thread(Log* log) {
  Arguments arguments{1};
  arguments.numbers[39] = blockIdx.x * blockDim.x + threadIdx.x;
  log->count = 2;
  sum_up<0><<<dim3(1, 1, 2), dim3(2, 3), 12>>>(threadIdx.x, arguments, log);
  if (threadIdx.x == 0) chosen<<<1, dim3(1, 3), 12, cudaStreamFireAndForget>>>(7, arguments, log);
}

__global__ void count_down(Log* log, int left, cudaStream_t stream) {
  log->count = 1;
  ++log->entries[0];
  if (left > 1) count_down<<<1, 1, 0, stream>>>(log, left - 1, stream);
}

__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}

#define TELL(call) printf("%s: %d\n", #call, static_cast<int>(call))
#define TELL_LAUNCH(...) (__VA_ARGS__, printf("%s: %d\n", #__VA_ARGS__, cudaGetLastError()))
#define TELL_VALUE(call) \
  (value = -1, status = call, printf("%s: %d, %d\n", #call, status, int(value)))

__global__ void refusals(Log* log) {
  TELL_LAUNCH(nothing<<<1, 1>>>());
  TELL_LAUNCH(nothing<<<0, 1>>>());
  TELL_LAUNCH(nothing<<<1, 0>>>());
  TELL_LAUNCH(nothing<<<1, 1025>>>());
  TELL_LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
  TELL_LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
  TELL_LAUNCH(nothing<<<1, 1, 49152>>>());
  TELL_LAUNCH(nothing<<<1, 1, 49153>>>());
  TELL_LAUNCH(bounded<<<1, 65>>>());
  nothing<<<0, 1>>>();
  nothing<<<1, 1>>>();
  TELL(cudaPeekAtLastError());
  TELL(cudaGetLastError());
  TELL(cudaGetLastError());

  cudaStream_t stream;
  cudaEvent_t event;
  TELL(cudaStreamCreateWithFlags(&stream, cudaStreamDefault));
  TELL(cudaGetLastError());
  TELL(cudaStreamCreateWithFlags(&stream, 8));
  TELL(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  TELL(cudaEventCreateWithFlags(&event, cudaEventDefault));
  TELL(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventBlockingSync));
  TELL(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  TELL(cudaStreamWaitEvent(stream, event, 0));
  TELL(cudaStreamWaitEvent(stream, event, 1));
  TELL(cudaEventRecord(event, cudaStreamTailLaunch));
  TELL(cudaEventRecord(event, cudaStreamFireAndForget));
  TELL(cudaStreamWaitEvent(cudaStreamTailLaunch, event, 0));
  TELL(cudaStreamWaitEvent(cudaStreamFireAndForget, event, 0));
  TELL(cudaEventDestroy(event));
  TELL(cudaStreamDestroy(stream));
  TELL(cudaStreamDestroy(0));
  TELL(cudaStreamDestroy(cudaStreamTailLaunch));

  void* block = nullptr;
  TELL(cudaMalloc(&block, size_t{1} << 40));
  TELL(cudaMalloc(&block, 0));
  TELL(cudaFree(nullptr));
  TELL(cudaMemcpyAsync(log, log + 1, 4, cudaMemcpyHostToDevice));
  TELL(cudaMemcpyAsync(log, log + 1, 4, cudaMemcpyDefault));
  TELL(cudaMemcpyAsync(log, log + 1, 0, cudaMemcpyDeviceToDevice));
  TELL(cudaMemcpy2DAsync(log, 2, log + 1, 4, 4, 2, cudaMemcpyDeviceToDevice));
  TELL(cudaMemsetAsync(log, 0, 4, cudaStreamTailLaunch));
  TELL(cudaMemsetAsync(log, 0, 4, cudaStreamFireAndForget));
  __shared__ int word;
  TELL(cudaMemsetAsync(&word, 0, 0));
}

__global__ void questions() {
  cudaError_t status;
  {
    int value;
    TELL_VALUE(cudaGetDevice(&value));
    TELL_VALUE(cudaGetDeviceCount(&value));
    TELL_VALUE(cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, 0));
    TELL_VALUE(cudaDeviceGetAttribute(&value, cudaDevAttrMaxSharedMemoryPerBlock, 0));
    TELL_VALUE(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 9));
    TELL_VALUE(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(999), 0));
    TELL_VALUE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, nothing, 256, 40000));
    TELL_VALUE(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&value, nothing, 96, 0, 0));
    TELL_VALUE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, nothing, 0, 0));
    TELL_VALUE(cudaRuntimeGetVersion(&value));
  }
  {
    size_t value;
    TELL_VALUE(cudaDeviceGetLimit(&value, cudaLimitStackSize));
    TELL_VALUE(cudaDeviceGetLimit(&value, cudaLimitMallocHeapSize));
    TELL_VALUE(cudaDeviceGetLimit(&value, cudaLimitDevRuntimeSyncDepth));
    TELL_VALUE(cudaDeviceGetLimit(&value, cudaLimitDevRuntimePendingLaunchCount));
  }
  cudaFuncCache cache;
  TELL(cudaDeviceGetCacheConfig(&cache));
  TELL(cache);
  cudaSharedMemConfig banks;
  TELL(cudaDeviceGetSharedMemConfig(&banks));
  TELL(banks);
  cudaFuncAttributes attributes;
  TELL(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(bounded)));
  printf("%d threads, %d bytes, PTX %d\n", attributes.maxThreadsPerBlock,
         int(attributes.sharedSizeBytes), attributes.ptxVersion);
  for (const int code : {0, 9, 69})
    printf("%s: %s\n", cudaGetErrorName(cudaError_t(code)), cudaGetErrorString(cudaError_t(code)));
}

// Each thread has its own last error.
__global__ void last_errors(Log* log) {
  log->count = 3;
  if (threadIdx.x == 1) nothing<<<0, 1>>>();
  __syncthreads();
  log->entries[threadIdx.x] = cudaGetLastError();
}

__global__ void stray(int* nowhere) { *nowhere = 1; }
__global__ void with_stray_child(Log*) { stray<<<1, 1>>>(nullptr); }

int main() {
  Log* log = shared_array<Log>(2);
  const auto show = [&](const char* name) {
    note<<<1, 1>>>(log, -1);
    finish();
    std::printf("%s:", name);
    for (int i = 0; i < log->count; ++i) std::printf(" %d", log->entries[i]);
    std::printf("\n");
    *log = {};
  };
#define RUN(kernel, blocks, threads, ...) \
  (kernel<<<blocks, threads>>>(log, ##__VA_ARGS__), show(#kernel))
  RUN(in_default_stream, 1, 64);
  RUN(tails, 1, 1);
  RUN(with_events, 1, 1);
  RUN(per_thread, 1, 1);
  RUN(copies, 1, 1);
  RUN(from_every_thread, 3, 40);
  RUN(count_down, 1, 1, 20, nullptr);
  RUN(count_down, 1, 1, 200, reinterpret_cast<cudaStream_t>(3));
  RUN(last_errors, 1, 3);
  RUN(refusals, 1, 1);
  questions<<<1, 1>>>();
  finish();
  with_stray_child<<<1, 1>>>(log);
  SHOW(cudaDeviceSynchronize());
}
