// What loads that hit in L1 cost, by their width and by where their lanes are.
#include "measure.h"

constexpr int kRounds = 64;
constexpr int kAtOnce = 8;

template <int kBytes>
__device__ uint32_t load(const char* at) {
  uint32_t a = 0, b = 0, c = 0, d = 0;
  if (kBytes == 1) asm volatile("ld.global.ca.u8 %0, [%1];" : "=r"(a) : "l"(at));
  if (kBytes == 4) asm volatile("ld.global.ca.u32 %0, [%1];" : "=r"(a) : "l"(at));
  if (kBytes == 8) asm volatile("ld.global.ca.v2.u32 {%0,%1}, [%2];" : "=r"(a), "=r"(b) : "l"(at));
  if (kBytes == 16) {
    asm volatile("ld.global.ca.v4.u32 {%0,%1,%2,%3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "l"(at));
  }
  return a | b | c | d;
}

// Groups of `together` lanes read side by side, `step` bytes from each other, and the groups are
// `pitch` bytes apart.
struct Layout {
  int step, together = 32, pitch = 0, start = 0;
};

// With kAtOnce loads in a round it shows their rate, and with one their latency.
template <int kBytes, int kLoads>
__global__ void __launch_bounds__(1024) reread(char* data, Layout layout) {
  const int lane = threadIdx.x % 32;
  const char* at = data + layout.start + lane % layout.together * layout.step +
                   lane / layout.together * layout.pitch;
  const auto round = [&] {
    uint32_t zero = 0;
#pragma unroll
    for (int i = 0; i < kLoads; ++i) zero |= load<kBytes>(at + 8192 * i);
    at += zero;
  };
  round();
  if (at == nullptr) return;
  Stopwatch stopwatch;
#pragma unroll 8
  for (int i = 0; i < kRounds * kAtOnce / kLoads; ++i) round();
  if (at == nullptr) data[0] = 1;
}

template <int kBytes>
void measure(const std::string& name, Layout layout) {
  static char* data = zeroed<char>(8192 * (kAtOnce + 1));
  const std::string whole = "l1." + std::to_string(kBytes) + "B." + name;
  figure(whole + ".interval", "cycles a warp instruction on one SM", [&] {
    return cycles([&] { reread<kBytes, kAtOnce><<<1, 1024>>>(data, layout); }) /
           (kRounds * kAtOnce * 32);
  });
  figure(whole + ".latency", "cycles with the address", [&] {
    return cycles([&] { reread<kBytes, 1><<<1, 32>>>(data, layout); }) / (kRounds * kAtOnce);
  });
}

template <int kBytes>
void measure_width() {
  measure<kBytes>("one_address", {0});
  measure<kBytes>("side_by_side", {kBytes});
  measure<kBytes>("unaligned", {kBytes, 32, 0, kBytes});
  measure<kBytes>("rows_of_4", {kBytes, 4, 1024});
}

void measure_all() {
  measure<1>("side_by_side", {1});
  measure_width<4>();
  measure_width<8>();
  measure_width<16>();
  measure<4>("rows_of_8", {4, 8, 1024});
  measure<4>("rows_of_16", {4, 16, 1024});
  measure<4>("line_apart", {128});
  measure<4>("line_and_word_apart", {132});
  measure<4>("two_lines_and_word_apart", {260});
  measure<4>("sector_apart", {32});
}
