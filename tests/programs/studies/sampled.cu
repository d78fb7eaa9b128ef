// Cases for --sample: sampled CASE. Each changes its data in place, so a launch that ran twice or
// was not undone shows in the digest.
#include <nvtx3/nvToolsExt.h>

#include <functional>
#include <map>
#include <thread>

#include "../support.h"

constexpr int kThreads = 256;
constexpr int kWords = 1 << 20;

__device__ unsigned& own(unsigned* data) { return data[blockIdx.x * blockDim.x + threadIdx.x]; }

// The blocks from `first_heavy` on do eight times the work.
extern "C" __global__ void stir(unsigned* data, const int* trips, unsigned first_heavy) {
  unsigned value = own(data);
  for (int trip = *trips * (blockIdx.x < first_heavy ? 1 : 8); trip > 0; --trip)
    value = value * 5 + trip;
  own(data) = value;
}

extern "C" __global__ void stride_banks(unsigned* data, int stride) {
  __shared__ unsigned tile[1024];
  for (int i = threadIdx.x; i < 1024; i += kThreads) tile[i] = i;
  __syncthreads();
  for (int i = 0; i < 16; ++i) own(data) += tile[(threadIdx.x * stride + i) % 1024];
}

extern "C" __global__ void count_in_bins(unsigned* data, int bins) {
  for (int i = 0; i < 8; ++i) atomicAdd(&data[(threadIdx.x + i) % bins * 8 + i * 256], 1);
}

extern "C" __global__ void speak(unsigned* data) { std::printf("turn %u\n", ++*data); }

extern "C" __global__ void await(volatile unsigned* flag, unsigned* data) {
  while (*flag == 0) {
  }
  ++*data;
}

int main(int argc, char** argv) {
  unsigned* data;
  int* trips;
  CHECK(cudaMalloc(&data, kWords * sizeof *data));
  CHECK(cudaMalloc(&trips, sizeof *trips));
  CHECK(cudaMemset(data, 1, kWords * sizeof *data));
  const auto set_trips = [&](int count) {
    CHECK(cudaMemcpy(trips, &count, sizeof count, cudaMemcpyHostToDevice));
  };
  const auto repeat = [](int count, const std::function<void(int)>& launch) {
    for (int i = 0; i < count; ++i) launch(i);
  };
  const auto stir_steadily = [&](int) { stir<<<32, kThreads>>>(data, trips, ~0U); };
  set_trips(20);

  const std::map<std::string, std::function<void()>> cases{
      {"steady", [&] { repeat(100, stir_steadily); }},
      {"phases",
       [&] {
         repeat(100, [&](int i) {
           set_trips(i == 40 ? 2000 : i > 70 ? 200 : 20);
           stir_steadily(i);
         });
       }},
      {"banks",
       [&] { repeat(60, [&](int i) { stride_banks<<<32, kThreads>>>(data, i < 30 ? 1 : 32); }); }},
      {"collisions",
       [&] { repeat(60, [&](int i) { count_in_bins<<<8, kThreads>>>(data, i < 30 ? 32 : 2); }); }},
      {"long", [&] { stir<<<kWords / kThreads, kThreads>>>(data, trips, ~0U); }},
      {"uneven",
       [&] { stir<<<kWords / kThreads, kThreads>>>(data, trips, kWords / kThreads * 3 / 4); }},
      {"streams",
       [&] {
         set_trips(3000);
         cudaStream_t streams[2];
         for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));
         repeat(10,
                [&](int i) { stir<<<2, 64, 0, streams[i % 2]>>>(data + i % 2 * 128, trips, ~0U); });
       }},
      {"prints", [&] { repeat(10, [&](int) { speak<<<1, 1>>>(data); }); }},
      {"managed",
       [&] {
         data = shared_array<unsigned>(kWords);
         repeat(50, stir_steadily);
       }},
      {"pinned",
       [&] {
         CHECK(cudaMallocHost(&data, kWords * sizeof *data));
         repeat(10, stir_steadily);
       }},
      {"waits",
       [&] {
         unsigned* flag = shared_array<unsigned>(1);
         await<<<1, 1>>>(flag, data);
         repeat(100, [](int) { cudaStreamQuery(nullptr); });
         *flag = 1;
       }},
      {"ranges", [&] {
         stir_steadily(0);
         nvtxRangePushA("step");
         const nvtxDomainHandle_t domain = nvtxDomainCreateA("own");
         nvtxEventAttributes_t event{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
         event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
         event.message.registered = nvtxDomainRegisterStringW(domain, L"layer \u00e9, 1");
         nvtxDomainRangePushEx(domain, &event);
         stir_steadily(1);
         std::thread(stir_steadily, 2).join();
         nvtxRangePop();
         const nvtxRangeId_t shared = nvtxRangeStartA("step 2");
         stir_steadily(3);
         nvtxDomainRangePop(domain);
         std::thread(stir_steadily, 4).join();
         nvtxRangeEnd(shared);
         nvtxRangePop();
         stir_steadily(5);
       }}};
  cases.at(argv[argc - 1])();
  finish();
  std::vector<unsigned> result(kWords);
  CHECK(cudaMemcpy(result.data(), data, kWords * sizeof *data, cudaMemcpyDefault));
  show_digest(argv[argc - 1], result.data(), kWords);
}
