// Memory and an event, shared with another process.
#include <sys/wait.h>
#include <unistd.h>

#include "../support.h"

__global__ void add(int* value, int amount) { *value += amount; }

struct Handles {
  cudaIpcMemHandle_t memory;
  cudaIpcEventHandle_t event;
};

void child(int from_parent) {
  Handles handles;
  if (read(from_parent, &handles, sizeof handles) != sizeof handles) return;
  int* values;
  cudaEvent_t event;
  SHOW(cudaIpcOpenMemHandle(reinterpret_cast<void**>(&values), {}, cudaIpcMemLazyEnablePeerAccess));
  CHECK(cudaIpcOpenMemHandle(reinterpret_cast<void**>(&values), handles.memory,
                             cudaIpcMemLazyEnablePeerAccess));
  CHECK(cudaIpcOpenEventHandle(&event, handles.event));
  CHECK(cudaStreamWaitEvent(nullptr, event));
  add<<<1, 1>>>(values, 100);
  CHECK(cudaMemset(values + 1, 0, 4));
  CHECK(cudaDeviceSynchronize());
  SHOW(cudaIpcCloseMemHandle(values));
  SHOW(cudaIpcCloseMemHandle(values));
}

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  int ends[2];
  if (pipe(ends) != 0) return 1;
  if (fork() == 0) {
    close(ends[1]);
    child(ends[0]);
    return 0;
  }
  int host[2] = {1, 2};
  int *before, *values;
  cudaEvent_t event;
  Handles handles;
  CHECK(cudaMalloc(&before, 100));
  CHECK(cudaMalloc(&values, sizeof host));
  CHECK(cudaMemcpy(values, host, sizeof host, cudaMemcpyDefault));
  CHECK(cudaEventCreate(&event));
  SHOW(cudaIpcGetEventHandle(&handles.event, event));
  SHOW(cudaIpcGetMemHandle(&handles.memory, host));
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventInterprocess));
  CHECK(cudaIpcGetEventHandle(&handles.event, event));
  CHECK(cudaIpcGetMemHandle(&handles.memory, values));
  SHOW(cudaIpcOpenMemHandle(reinterpret_cast<void**>(&before), handles.memory,
                            cudaIpcMemLazyEnablePeerAccess));
  add<<<1, 1>>>(values, 10);
  CHECK(cudaEventRecord(event));
  if (write(ends[1], &handles, sizeof handles) != sizeof handles) return 1;
  wait(nullptr);
  CHECK(cudaMemcpy(host, values, sizeof host, cudaMemcpyDefault));
  std::printf("%d %d\n", host[0], host[1]);
  if (fork() == 0) {
    SHOW(cudaMalloc(&values, 4));
    _exit(0);
  }
  wait(nullptr);
}
