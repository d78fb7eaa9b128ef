// CUPTI's records of a fill, a copy, a kernel and a graph, and the calls that they came from.
#include <cupti.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

__global__ void wait_for(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

std::map<uint32_t, std::string> work;
std::map<uint32_t, uint32_t> calls;
std::map<uint32_t, uint64_t> marks;
int megahertz = 0;

void request(uint8_t** buffer, size_t* size, size_t* most_records) {
  *size = 1 << 20;
  *buffer = static_cast<uint8_t*>(aligned_alloc(8, *size));
  *most_records = 0;
}

void complete(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) {
  for (CUpti_Activity* record = nullptr;
       cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
    char text[100];
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      const auto& kernel = *reinterpret_cast<CUpti_ActivityKernel9*>(record);
      snprintf(text, sizeof text, "%s, %d blocks of %d, %.0f x 100,000 cycles", kernel.name,
               kernel.gridX, kernel.blockX, (kernel.end - kernel.start) * megahertz / 1e8);
      work[kernel.correlationId] = text;
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      const auto& copy = *reinterpret_cast<CUpti_ActivityMemcpy5*>(record);
      snprintf(text, sizeof text, "copy %d of %d bytes, from %d to %d", copy.copyKind,
               int(copy.bytes), copy.srcKind, copy.dstKind);
      work[copy.correlationId] = text;
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      const auto& fill = *reinterpret_cast<CUpti_ActivityMemset4*>(record);
      snprintf(text, sizeof text, "fill of %d bytes with %d", int(fill.bytes), fill.value & 255);
      work[fill.correlationId] = text;
    } else if (record->kind == CUPTI_ACTIVITY_KIND_RUNTIME) {
      const auto& call = *reinterpret_cast<CUpti_ActivityAPI*>(record);
      calls[call.correlationId] = call.cbid;
    } else if (record->kind == CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION) {
      const auto& mark = *reinterpret_cast<CUpti_ActivityExternalCorrelation*>(record);
      marks[mark.correlationId] = mark.externalId;
    }
  }
  free(buffer);
}

int main() {
  char host[4096] = {};
  void* device;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaDeviceGetAttribute(&megahertz, cudaDevAttrClockRate, 0);
  megahertz /= 1000;
  cudaMalloc(&device, sizeof host);
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  wait_for<<<3, 32, 0, stream>>>(100000);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&replay, graph);
  cudaMemset(device, 1, sizeof host);

  cuptiActivityRegisterCallbacks(request, complete);
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_RUNTIME,
        CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION})
    cuptiActivityEnable(kind);
  cudaMemset(device, 7, sizeof host);
  cuptiActivityPushExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, 42);
  cudaMemcpy(host, device, 100, cudaMemcpyDeviceToHost);
  wait_for<<<2, 64>>>(200000);
  uint64_t mark = 0;
  printf("%d, ",
         cuptiActivityPopExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, &mark));
  printf("%d\n",
         cuptiActivityPopExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, &mark));
  cudaGraphLaunch(replay, stream);
  cudaDeviceSynchronize();
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  for (const auto& [number, text] : work)
    printf("%s; call %d, mark %d\n", text.c_str(), calls[number], int(marks[number]));
}
