// Small scenes between the host and its kernels. The argument names one.
#include <cuda.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <map>
#include <thread>

#include "../support.h"

__global__ void await_flag(volatile int* flag) {
  while (*flag == 0) {
  }
}

__global__ void idle(int cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

__global__ void touch_large_array(int* out, int at) {
  int words[32768];
  words[at] = words[at + 20000 + threadIdx.x % 2] = 1;
  __syncthreads();
  *out = words[at + out[1]];
}

__global__ void count(unsigned* total) {
  for (int i = 0; i < 500; ++i) atomicAdd(total + threadIdx.x % 2, 1);
}

// The main thread waits for a kernel that only a late copy of another thread can end.
void late_signal() {
  int* flag;
  cudaStream_t stream;
  CHECK(cudaMalloc(&flag, sizeof *flag));
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(cudaMemset(flag, 0, sizeof *flag));
  await_flag<<<1, 1>>>(flag);
  std::thread other([=] {
    sleep(3);
    cudaMemsetAsync(flag, 1, sizeof *flag, stream);
  });
  SHOW(cudaStreamSynchronize(nullptr));
  other.join();
}

void branches() {
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t executable;
  int cycles = 50000;
  void* arguments[] = {&cycles};
  const cudaKernelNodeParams kernel{reinterpret_cast<void*>(idle), 1, 1, 0, arguments};
  CHECK(cudaGraphCreate(&graph, 0));
  for (int i = 0; i < 3; ++i) CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphLaunch(executable, nullptr));
  finish();
}

// The arrays come to 2 GiB.
void large_arrays() {
  touch_large_array<<<16, 1024>>>(shared_array<int>(2), 5);
  finish();
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%ld\n", usage.ru_maxrss / 1024);
}

void two_processes() {
  int to_child[2], to_parent[2];
  if (pipe(to_child) != 0 || pipe(to_parent) != 0) return;
  cudaIpcMemHandle_t handle;
  unsigned* totals;
  const bool is_child = fork() == 0;
  if (is_child) {
    if (read(to_child[0], &handle, sizeof handle) != sizeof handle) return;
    CHECK(cudaIpcOpenMemHandle(reinterpret_cast<void**>(&totals), handle,
                               cudaIpcMemLazyEnablePeerAccess));
    count<<<1, 2>>>(shared_array<unsigned>(2));
    if (write(to_parent[1], "", 1) != 1) return;
  } else {
    CHECK(cudaMalloc(&totals, 8));
    CHECK(cudaMemset(totals, 0, 8));
    CHECK(cudaIpcGetMemHandle(&handle, totals));
    if (write(to_child[1], &handle, sizeof handle) != sizeof handle ||
        read(to_parent[0], &handle, 1) != 1)
      return;
  }
  count<<<64, 128>>>(totals);
  finish();
  if (is_child) return;
  wait(nullptr);
  unsigned sums[2];
  CHECK(cudaMemcpy(sums, totals, sizeof sums, cudaMemcpyDefault));
  std::printf("%u\n", sums[0] + sums[1]);
}

void launch_text(const std::string& kernels, unsigned long long* word) {
  const std::string text = ".version 8.0\n.target sm_80\n.address_size 64\n" + kernels;
  CUmodule module;
  CUfunction kernel;
  void* arguments[] = {&word};
  cuModuleLoadData(&module, text.c_str());
  cuModuleGetFunction(&kernel, module, "k");
  cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  SHOW(cudaDeviceSynchronize());
}

// The second module has a function of its own in the same position.
void foreign_pointer() {
  auto* word = shared_array<unsigned long long>(1);
  const std::string start =
      ".func f() { ret; } .global .u64 table = f; .entry k(.param .u64 p) { .reg .b64 a, b; "
      "ld.param.u64 a, [p];";
  launch_text(start + "mov.u64 b, f; st.u64 [a], b; }", word);
  launch_text(start + "ld.u64 b, [a]; shape: .callprototype _ (); call b, shape; }", word);
}

void one_of_many_kernels() {
  launch_text(
      ".entry before() { ret; } .visible .entry k(.param .u64 p) { ret; } .weak .entry after() { "
      "ret; }",
      shared_array<unsigned long long>(1));
}

int main(int, char** arguments) {
#define SCENE(name) \
  { #name, name }
  const std::map<std::string, void (*)()> scenes{
      SCENE(late_signal),   SCENE(branches),        SCENE(large_arrays),
      SCENE(two_processes), SCENE(foreign_pointer), SCENE(one_of_many_kernels)};
  scenes.at(arguments[1])();
}
