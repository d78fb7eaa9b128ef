// The `.approx` forms, bit for bit.
#include "forms.h"

// clang-format off
#define SINGLE(op) WORD(op ".approx.f32 d, a") WORD(op ".approx.ftz.f32 d, a")
#define DIVIDE(how) WORD("div" how ".f32 d, a, b") WORD("div" how ".ftz.f32 d, a, b")

GROUP(Approximations,
  SINGLE("rcp") SINGLE("sqrt") SINGLE("rsqrt") SINGLE("ex2") SINGLE("lg2") SINGLE("sin") SINGLE("cos") DIVIDE(".approx") DIVIDE(".full")
  WIDE("rcp.approx.ftz.f64 D, A") WIDE("rsqrt.approx.ftz.f64 D, A") WIDE("rsqrt.approx.f64 D, A") WORD("tanh.approx.f32 d, a")
  HALF("ex2.approx.f16 hd, ha") WORD("ex2.approx.f16x2 d, x") HALF("ex2.approx.ftz.bf16 hd, ha") WORD("ex2.approx.ftz.bf16x2 d, x")
  HALF("tanh.approx.f16 hd, ha") WORD("tanh.approx.f16x2 d, x") HALF("tanh.approx.bf16 hd, ha") WORD("tanh.approx.bf16x2 d, x"))
// clang-format on

constexpr int kSteps = 1 << 16;

template <class F>
__global__ void apply_evenly(uint32_t first, uint32_t step, uint32_t* out, F function) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = function(first + i * step);
}

// Reaches every piece of the hardware's curves many times.
template <class F>
void sweep(const std::string& name, uint32_t first, uint32_t step, F function) {
  static uint32_t* const out = shared_array<uint32_t>(kSteps);
  apply_evenly<<<kSteps / 256, 256>>>(first, step, out, function);
  finish();
  show_digest(name, out, kSteps);
}

#define SWEEP(name, text, first, step)                    \
  sweep(name, first, step, [] __device__(uint32_t bits) { \
    asm(text : "+r"(bits));                               \
    return bits;                                          \
  });
#define SWEEP_WORDS(op, range, first, step) SWEEP(op " " range, op " %0, %0;", first, step)
#define SWEEP_DOUBLE(op)                                                                       \
  SWEEP(op " over all", "{.reg .b64 A; mov.b64 A, {%0, %0};" op " A, A; mov.b64 {_, %0}, A;}", \
        12345, 65537)
#define SWEEP_SINGLE(op)                                  \
  SWEEP_WORDS(op ".approx.f32", "over all", 12345, 65537) \
  SWEEP_WORDS(op ".approx.f32", "from 1/2 to 8", 0x3F000000, 511)
#define SWEEP_HALVES(op) SWEEP_WORDS(op, "over all", 0, 65537)

int main() {
  run_groups<Approximations>();
  // clang-format off
  SWEEP_SINGLE("rcp") SWEEP_SINGLE("sqrt") SWEEP_SINGLE("rsqrt") SWEEP_SINGLE("ex2") SWEEP_SINGLE("lg2") SWEEP_SINGLE("sin") SWEEP_SINGLE("cos") SWEEP_SINGLE("tanh")
  SWEEP_HALVES("ex2.approx.f16x2") SWEEP_HALVES("ex2.approx.ftz.bf16x2") SWEEP_HALVES("tanh.approx.f16x2") SWEEP_HALVES("tanh.approx.bf16x2")
  SWEEP_DOUBLE("rcp.approx.ftz.f64") SWEEP_DOUBLE("rsqrt.approx.ftz.f64")
  // clang-format on
}
