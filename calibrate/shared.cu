// Latency and rate of shared memory, with and without conflicts.
#include "measure.h"

constexpr int kRounds = 32;
constexpr int kUnroll = 32;

// Lane l reads or updates the word at (l / share) * stride; the loaded zero keeps it there.
template <class T, bool Atomic>
__global__ void shared_access(uint32_t* out, int share, int stride) {
  __shared__ uint32_t words[4096];
  for (int i = threadIdx.x; i < 4096; i += blockDim.x) words[i] = 0;
  uint32_t address = __cvta_generic_to_shared(words) + threadIdx.x % 32 / share * stride * 4;
  const uint32_t zero = out[0];
  {
    Stopwatch stopwatch;
#pragma unroll 1
    for (int round = 0; round < kRounds; ++round)
#pragma unroll
      for (int i = 0; i < kUnroll; ++i) {
        uint32_t a = 0, b = 0, c = 0, d = 0;
        if (Atomic)
          asm volatile("atom.shared.add.u32 %0, [%1], %2;" : "=r"(a) : "r"(address), "r"(zero));
        else if (sizeof(T) == 4)
          asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(a) : "r"(address));
        else if (sizeof(T) == 8)
          asm volatile("ld.volatile.shared.v2.u32 {%0,%1}, [%2];"
                       : "=r"(a), "=r"(b)
                       : "r"(address));
        else
          asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];"
                       : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                       : "r"(address));
        address += a;
      }
  }
  out[threadIdx.x + 1] = address;
}

enum class Access { kLoad, kStore, kGlobalLoad };

#define GUARDED(text, address)                                      \
  asm volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; @p " text ";}" \
               : "+r"(values[i])                                    \
               : "r"(takes_part(i)), address)

// Accesses that do not depend on each other, for the lanes below `lanes`.
template <Access A>
__global__ void guarded_access(uint32_t* out, uint32_t lanes, uint32_t nothing) {
  __shared__ uint32_t words[2048];
  uint32_t own = __cvta_generic_to_shared(words + threadIdx.x);
  // With one guard for all, the assembler would branch around them.
  const auto takes_part = [=](int i) -> uint32_t {
    return threadIdx.x % 32 + i % 4 * nothing < lanes;
  };
  uint32_t* row = out + threadIdx.x;
  uint32_t values[8] = {}, sum = 0;
  {
    Stopwatch stopwatch;
#pragma unroll 1
    for (int round = 0; round < kRounds * kUnroll / 8; ++round, own += nothing, row += nothing) {
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        if (A == Access::kLoad) GUARDED("ld.shared.u32 %0, [%2]", "r"(own + 128 * i));
        if (A == Access::kStore) GUARDED("st.shared.u32 [%2], %0", "r"(own + 128 * i));
        if (A == Access::kGlobalLoad) GUARDED("ld.global.ca.u32 %0, [%2]", "l"(row + 32 * i));
      }
    }
  }
  for (const uint32_t value : values) sum += value;
  if (sum == 1) out[1] = sum;
}

// Between barriers a warp makes kLoads loads, with or without lanes, and stores their sum.
template <int kLoads>
__global__ void between_barriers(uint32_t* out, uint32_t lanes) {
  __shared__ uint32_t words[1024];
  const bool takes_part[] = {threadIdx.x < lanes, threadIdx.x < lanes + out[0]};
  uint32_t sum = 0;
  {
    Stopwatch stopwatch;
#pragma unroll 8
    for (int round = 0; round < 64; ++round) {
      if (takes_part[round % 2] && kLoads != 0) {
        for (int i = 0; i < kLoads; ++i) sum += words[threadIdx.x + 256 * i + 256];
        words[threadIdx.x] = sum;
      }
      __syncthreads();
    }
  }
  if (sum == 0x12345678) out[1] = sum;
}

template <int kLoads>
void measure_barriers(uint32_t lanes) {
  auto* out = zeroed<uint32_t>(2);
  for (const int blocks : {1, attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / 256}) {
    figure("barrier.after_" + std::to_string(kLoads) + "_loads_by_" + std::to_string(lanes) +
               (blocks == 1 ? ".latency" : ".interval"),
           "cycles a block on one SM", [&] {
             return cycles([&] {
                      between_barriers<kLoads>
                          <<<blocks == 1 ? 1 : blocks * sm_count(), 256>>>(out, lanes);
                    }) /
                    (64 * blocks);
           });
  }
}

constexpr char kPerSm[] = "cycles a warp instruction on one SM";
constexpr double kCount = kRounds * kUnroll;

template <class T, bool Atomic = false>
void measure_shared(const std::string& name, int share, int stride) {
  auto* out = zeroed<uint32_t>(2048);
  const auto run = [&](int threads) {
    return cycles([&] { shared_access<T, Atomic><<<1, threads>>>(out, share, stride); });
  };
  figure(name + ".latency_with_add", "cycles", [&] { return run(32) / kCount; });
  figure(name + ".interval", kPerSm, [&] { return run(1024) / (kCount * 32); });
}

template <Access A>
void measure_guarded(const std::string& name) {
  auto* out = zeroed<uint32_t>(2048);
  for (const uint32_t lanes : {0, 32}) {
    figure(name + "_by_" + std::to_string(lanes) + "_lanes.interval", kPerSm, [&] {
      return cycles([&] { guarded_access<A><<<1, 1024>>>(out, lanes, 0); }) / (kCount * 32);
    });
  }
}

void measure_all() {
  measure_shared<uint32_t>("shared.b32", 1, 1);
  measure_shared<uint32_t>("shared.b32_two_way", 1, 2);
  measure_shared<uint32_t>("shared.b32_32_way", 1, 32);
  measure_shared<uint2>("shared.b64", 1, 2);
  measure_shared<uint2>("shared.b64_broadcast", 32, 2);
  measure_shared<uint4>("shared.b128", 1, 4);
  measure_shared<uint4>("shared.b128_broadcast", 32, 4);
  measure_shared<uint4>("shared.b128_two_addresses", 16, 16);
  measure_shared<uint32_t, true>("shared.atomic", 1, 1);
  measure_shared<uint32_t, true>("shared.atomic_four_to_a_word", 4, 1);
  measure_shared<uint32_t, true>("shared.atomic_two_way", 1, 2);
  measure_barriers<0>(0);
  measure_barriers<1>(256);
  measure_barriers<2>(256);
  measure_barriers<2>(32);
  measure_guarded<Access::kLoad>("shared.load");
  measure_guarded<Access::kStore>("shared.store");
  measure_guarded<Access::kGlobalLoad>("l1.load");
}
