// Which calls make the host wait for a kernel that is still running.
#include <cuda.h>

#include <functional>

#include "../support.h"

// Ends when the host lets it, or else after a tenth of a second.
__global__ void linger(volatile int* gate) {
  for (int naps = 0; naps < 100 && gate[0] == 0; ++naps) __nanosleep(1000000);
  gate[1] = gate[0];
}

__device__ int variable[16];
volatile int* gate;

void show(const std::string& name, cudaStream_t busy, const std::function<int()>& call) {
  gate[0] = gate[1] = 0;
  linger<<<1, 1, 0, busy>>>(gate);
  const int status = call();
  gate[0] = 1;
  CHECK(cudaDeviceSynchronize());
  std::printf("%s: %d, %s\n", name.c_str(), status, gate[1] != 0 ? "returns" : "waits");
  cudaGetLastError();
}

struct Memory {
  const char* name;
  char* data;
};

constexpr size_t kLarge = 16 << 20;
constexpr cudaMemcpyKind kAny = cudaMemcpyDefault;

void copies_and_fills(const std::vector<Memory>& kinds, cudaStream_t apart) {
  for (const auto& [to_name, to] : kinds) {
    char* const target = to;
    for (const auto& [from_name, from] : kinds) {
      const char* const source = from + 4096;
      const std::string way = std::string(from_name) + " to " + to_name;
      CHECK(cudaMemcpy(target, source, 256, kAny));
      show("copy " + way, nullptr, [=] { return cudaMemcpy(target, source, 256, kAny); });
      show("queued copy " + way, apart,
           [=] { return cudaMemcpyAsync(target, source, 256, kAny, apart); });
    }
    if (to_name == std::string("pageable")) continue;
    CHECK(cudaMemset(target, 0, 256));
    show(std::string("fill ") + to_name, nullptr, [=] { return cudaMemset(target, 0, 256); });
    show(std::string("queued fill ") + to_name, apart,
         [=] { return cudaMemsetAsync(target, 0, 256, apart); });
  }
}

void streams(cudaStream_t apart) {
  cudaStream_t blocking;
  CHECK(cudaStreamCreate(&blocking));
  const std::pair<const char*, cudaStream_t> all[] = {{"legacy", nullptr},
                                                      {"blocking", blocking},
                                                      {"per-thread", cudaStreamPerThread},
                                                      {"apart", apart}};
  for (const auto& busy : all) {
    for (const auto& asked : all) {
      const std::string pair = std::string(asked.first) + " while " + busy.first + " runs";
      show("query " + pair, busy.second, [&] { return cudaStreamQuery(asked.second); });
      show("synchronise " + pair, busy.second, [&] { return cudaStreamSynchronize(asked.second); });
    }
  }
}

int main() {
  CHECK(cudaMallocHost(&gate, 8));
  gate[0] = 1;
  linger<<<1, 1>>>(gate);
  cudaStream_t apart;
  CHECK(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking));
  char *device, *other, *pinned, *pooled, *managed = shared_array<char>(8192);
  char* pageable = static_cast<char*>(std::calloc(kLarge, 1));
  CHECK(cudaMalloc(&device, kLarge));
  CHECK(cudaMalloc(&other, 8192));
  CHECK(cudaMallocHost(&pinned, 8192));
  CHECK(cudaMallocAsync(&pooled, 8192, apart));
  CHECK(cudaMemcpyToSymbol(variable, device, 4, 0, kAny));
  finish();

  copies_and_fills(
      {{"device", device}, {"managed", managed}, {"pinned", pinned}, {"pageable", pageable}},
      apart);
  for (const size_t kib : {64, 2048, 2049}) {
    show("queued copy of " + std::to_string(kib) + " pageable KiB", apart,
         [=] { return cudaMemcpyAsync(device, pageable, kib << 10, kAny, apart); });
  }
  show("copy to a symbol", nullptr,
       [=] { return cudaMemcpyToSymbol(variable, device, 4, 0, kAny); });
  show("peer copy, other stream", apart, [=] { return cudaMemcpyPeer(other, 0, device, 0, 256); });
  show("peer copy, own stream", nullptr, [=] { return cudaMemcpyPeer(other, 0, device, 0, 256); });
  streams(apart);

  show("free of pooled memory", apart, [=] { return cudaFree(pooled); });
  show("free inside an allocation", apart, [=] { return cudaFree(device + 64); });
  show("free of the wrong kind", apart, [=] { return cudaFreeHost(device); });
  show("unregistering what is not", apart, [=] { return cudaHostUnregister(pageable); });
  show("free", apart, [=] { return cudaFree(managed); });
  show("stack limit", apart, [] { return cudaDeviceSetLimit(cudaLimitStackSize, 4096); });
  show("heap limit", apart, [] { return cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20); });
  show("printf limit", apart, [] { return cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 16 << 20); });
  show("fetch limit", apart, [] { return cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 32); });

  const auto synchronous = [&](const std::string& why) {
    show("copy to " + why, nullptr, [=] { return cudaMemcpy(other, device, 256, kAny); });
    show("copy from " + why, nullptr, [=] { return cudaMemcpy(device, other, 256, kAny); });
    show("fill of " + why, nullptr, [=] { return cudaMemset(other, 0, 256); });
    show("queued copy to " + why, apart,
         [=] { return cudaMemcpyAsync(other, device, 256, kAny, apart); });
  };
  for (const int is_set : {1, 0}) {
    cuPointerSetAttribute(&is_set, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, CUdeviceptr(other));
    synchronous(is_set != 0 ? "a synchronous buffer" : "a buffer that was synchronous");
  }
  cuCtxSetFlags(CU_CTX_SYNC_MEMOPS);
  synchronous("a synchronous context");
}
