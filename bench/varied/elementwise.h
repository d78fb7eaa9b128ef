// For kernels in which each thread makes one value, by a function that the host can run too.
#pragma once

#include "../workloads/workload.h"

#define BOTH __host__ __device__ __forceinline__

// An array on both sides.
template <class T>
struct Mirrored {
  explicit Mirrored(std::vector<T> values) : host(std::move(values)), device(host) {}

  std::vector<T> host;
  DeviceBuffer<T> device;
};

template <class T>
const T* on_host(const Mirrored<T>& array) {
  return array.host.data();
}
template <class T>
const T* on_device(const Mirrored<T>& array) {
  return array.device.ptr;
}
inline int on_host(int number) { return number; }
inline int on_device(int number) { return number; }

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

BOTH uint32_t scrambled(uint32_t x) {
  x = (x ^ x >> 16) * 0x7FEB352DU;
  x = (x ^ x >> 15) * 0x846CA68BU;
  return x ^ x >> 16;
}

// Defines the kernel `name`, which stores `name_at(i, arguments...)` for each i.
#define ELEMENTWISE(name)                                                        \
  template <class T, class... Arguments>                                         \
  __global__ void name(T* __restrict__ out, int count, Arguments... arguments) { \
    const int i = thread_index();                                                \
    if (i < count) out[i] = name##_at(i, arguments...);                          \
  }

// Launches such a kernel, and compares a sample of its values with the host's.
#define RUN(check, name, count, block, tolerance, ...)                                \
  [&](const auto&... arguments) {                                                     \
    DeviceBuffer<decltype(name##_at(0, on_host(arguments)...))> out(count);           \
    name<<<ceil_div(count, block), block>>>(out.ptr, count, on_device(arguments)...); \
    finish_kernels();                                                                 \
    const auto values = out.download();                                               \
    for (int i = 0; i < (count); i += (count) / 200 + 1)                              \
      check.close(i, values[i], name##_at(i, on_host(arguments)...), tolerance);      \
  }(__VA_ARGS__)

// Compares a sample of C = A B, where B is given by its columns.
template <class In, class Out>
void check_product(Checker& check, const std::vector<In>& a, const std::vector<In>& b,
                   const std::vector<Out>& c, int n, double tolerance) {
  for (int i = 0; i < n * n; i += 997) {
    double sum = 0;
    for (int k = 0; k < n; ++k)
      sum += double{static_cast<float>(a[i / n * n + k])} * static_cast<float>(b[i % n * n + k]);
    check.close(i, c[i], sum, tolerance);
  }
}
