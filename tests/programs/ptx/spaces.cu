// Every state space, generic addresses, atomics, and the services that the driver gives kernels.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "../support.h"

constexpr int kThreads = 96;
constexpr int kSize = 4 * kThreads;

__constant__ short weights[2][4] = {{1, -2, 3}, {5, 6, -7, 8}};
__device__ int table[6] = {10, 20, 30};
__device__ int* pointer_into_table = &table[2];
__device__ const char* words[] = {"zero", "one"};
__managed__ long long managed_total = 5;

__global__ void variables(long long* out) {
  const int t = threadIdx.x;
  out[t] =
      weights[t % 2][t % 4] * table[t % 6] + *pointer_into_table + words[t % 2][1] + managed_total;
}

struct Arguments {
  signed char small;
  float4 vector;
  unsigned short numbers[7];
};

__global__ void parameters(long long* out, const __grid_constant__ Arguments in, signed char sign,
                           double real) {
  const Arguments* generic = &in;
  asm("" : "+l"(generic));
  out[threadIdx.x] = in.small * sign + in.numbers[threadIdx.x % 7] +
                     generic->numbers[threadIdx.x % 5] + in.vector.z * real;
}

template <class T>
__device__ void move_as(const void* from, void* to, int index) {
  static_cast<T*>(to)[index] = static_cast<const T*>(from)[kThreads - 1 - index];
}

__global__ void widths(long long* out) {
  extern __shared__ uint4 buffer[];
  const int t = threadIdx.x;
  buffer[t] = make_uint4(t * 0x9E3779B1U, ~t, t << 23, t * 77777);
  __syncthreads();
  move_as<uint4>(buffer, out, t);
  __syncthreads();
  const auto* bytes = reinterpret_cast<const signed char*>(out);
  out[2 * kThreads + t] = bytes[t] + reinterpret_cast<const short*>(buffer)[t] +
                          reinterpret_cast<const uchar4*>(out)[t].z +
                          static_cast<long long>(reinterpret_cast<const int*>(out)[t]);
  move_as<uchar2>(buffer, out + 3 * kThreads, t);
}

// Within one warp, a pointer leads to three different spaces.
__global__ void generic(long long* out) {
  __shared__ long long in_shared[kThreads];
  long long in_local[8];
  const int t = threadIdx.x;
  for (int i = 0; i < 8; ++i) in_local[i] = i;
  in_shared[t] = 100;
  long long* volatile chosen = t % 3 == 0   ? &out[kThreads + t]
                               : t % 3 == 1 ? &in_shared[t]
                                            : &in_local[t % 8];
  *chosen += t;
  out[t] = in_shared[t] + 7 * in_local[t % 8] +
           1000 * (__isGlobal(chosen) + 2 * __isShared(chosen) + 4 * __isLocal(chosen));
}

// Plain accesses and atomics of one thread keep their order.
__global__ void own_order(long long* out) {
  auto* own = reinterpret_cast<unsigned long long*>(out) + threadIdx.x;
  for (int i = 0; i < 4; ++i) {
    *own = *own * 3 + 1;
    atomicAdd(own, threadIdx.x);
  }
  atomicAdd(own + kThreads, 5);
  __syncthreads();
  out[2 * kThreads + threadIdx.x] = out[kThreads + (threadIdx.x + 40) % kThreads];
}

// The results do not depend on the order in which threads come.
__device__ void all_atomics(long long* cells) {
  const int t = threadIdx.x;
  const auto at = [cells](auto type, int index) {
    return reinterpret_cast<decltype(type)*>(cells + index);
  };
  atomicAdd(at(0, 0), t);
  atomicSub(at(0U, 1), t);
  atomicMin(at(0, 2), 40 - t);
  atomicMax(at(0U, 3), 40U - t);
  atomicMin(at(0LL, 4), (40LL - t) << 33);
  atomicMax(at(0ULL, 5), 1ULL * t << 40);
  atomicInc(at(0U, 6), 17);
  atomicDec(at(0U, 7), 17);
  atomicOr(at(0U, 8), 1U << t % 20);
  atomicXor(at(0ULL, 9), 0x123456789ULL * t);
  atomicAnd(at(0U, 8) + 1, ~0U);
  atomicAdd(at(0.F, 10), 0.25F * t);
  atomicAdd(at(0.F, 11), 1e-42F);
  atomicAdd(at(0., 12), 0.125 * t);
  atomicAdd(at(__half{}, 13) + t % 4, __half(0.5F));
  atomicAdd(at(__half2{}, 14), __half2(1.F, -2.F));
  atomicAdd(at(__nv_bfloat162{}, 15), __nv_bfloat162(1.F, 0.5F));
  atomicAdd(at(0, 16), atomicExch(at(0, 17), 3));
  for (unsigned short seen = 0, now; (now = atomicCAS(at(seen, 18) + 1, seen, seen + t)) != seen;)
    seen = now;
  atomicAdd(at(0ULL, 19), atomicAdd(at(0ULL, 20), 1));
}

__global__ void atomics(long long* out) {
  __shared__ long long cells[kThreads];
  cells[threadIdx.x] = 0;
  __syncthreads();
  all_atomics(cells);
  all_atomics(out);
  __syncthreads();
  out[kThreads + threadIdx.x] = cells[threadIdx.x];
}

__global__ void heap(long long* out) {
  auto* numbers = static_cast<int*>(malloc(40));
  for (int i = 0; i < 10; ++i) numbers[i] = i * threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = numbers[threadIdx.x % 10] + (malloc(1ULL << 40) == nullptr);
  free(numbers);
}

__global__ void print(long long*) {
  if (threadIdx.x > 1) return;
  const char own[] = {'l', 'o', static_cast<char>('c' + threadIdx.x), 0};
  printf("%d %5u %-4x| %lld %c %s %.3s %+.2f %e %g %hd %08lX %%\n", -threadIdx.x, 7U, 255,
         -1LL << 40, 'q', own, words[1], 2.5F, 1e-3, 1e10, 70000, 0xABCUL);
}

template <class Kernel, class... Arguments>
void run(const char* name, Kernel kernel, Arguments... arguments) {
  long long* out = shared_array<long long>(kSize);
  kernel<<<1, kThreads, kThreads * sizeof(uint4)>>>(out, arguments...);
  finish();
  show_digest(name, out, kSize);
}

int main() {
  managed_total += 2;
  run("variables", variables);
  run("parameters", parameters, Arguments{-3, {1, 2, 3, 4}, {9, 8, 7, 6, 5, 4, 60000}},
      static_cast<signed char>(-5), 2.0);
  run("widths", widths);
  run("generic", generic);
  run("own_order", own_order);
  run("atomics", atomics);
  run("heap", heap);
  run("print", print);
}
