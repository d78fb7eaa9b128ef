// The power of the board at rest, of SMs that only wait, and of each pipe.
#include "power.h"

__global__ void doze(int turns) {
  for (int turn = 0; turn < turns; ++turn) __nanosleep(1000);
}

constexpr int kChains = 8;
constexpr int kUnroll = 128;

// Each instruction has other operands than the one before, and the values keep changing.
template <class Op>
__global__ void __launch_bounds__(kThreads) repeat(uint32_t* words, int turns, int lanes) {
  using Value = typename Op::Value;
  const Value* own = reinterpret_cast<Value*>(words) + threadIdx.x * 3 * kChains;
  Value x[kChains], a[kChains], b[kChains];
  for (int c = 0; c < kChains; ++c) x[c] = own[c], a[c] = own[8 + c], b[c] = own[16 + c];
  if (threadIdx.x % 32 >= lanes) return;
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (int i = 0; i < kUnroll; ++i) {
      Op::apply(x[i % kChains], a[(i + i / kChains) % kChains],
                b[(i + 3 * (i / kChains)) % kChains]);
    }
  }
  for (int c = 0; c < kChains; ++c) keep(x[c], words);
}

#define OPERATION(Name, Type, constraint, text)                              \
  struct Name {                                                              \
    using Value = Type;                                                      \
    __device__ static void apply(Type& x, Type a, Type b) {                  \
      asm volatile(text : "+" constraint(x) : constraint(a), constraint(b)); \
    }                                                                        \
  }

OPERATION(Fp32, float, "f", "fma.rn.f32 %0, %0, %1, %2;");
OPERATION(Fp64, double, "d", "fma.rn.f64 %0, %0, %1, %2;");
OPERATION(Fp16, uint32_t, "r", "fma.rn.f16x2 %0, %0, %1, %2;");
OPERATION(Shift, uint32_t, "r", "shf.l.wrap.b32 %0, %0, %1, %2;");
OPERATION(ShiftOfTwo, uint32_t, "r", "shf.l.wrap.b32 %0, %0, %1, 7;");
OPERATION(Multiply, uint32_t, "r", "mad.lo.u32 %0, %0, %1, %2;");
// Its values never settle, unless they start as zeros.
OPERATION(Special, float, "f", "{abs.ftz.f32 %0, %0; lg2.approx.ftz.f32 %0, %0;}");

// One warp on each sub-core waits for each result, and so issues in few of the cycles.
__global__ void chain(uint32_t* words, int turns) {
  float x = reinterpret_cast<float*>(words)[threadIdx.x];
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (int i = 0; i < kUnroll; ++i) Special::apply(x, 0, 0);
  }
  keep(x, words);
}

// A turn has a shift, an add, a comparison and a branch.
__global__ void loop(uint32_t* words, int turns) {
  uint32_t x = words[threadIdx.x];
  const uint32_t a = words[threadIdx.x + 1], b = words[threadIdx.x + 2];
#pragma unroll 1
  for (int turn = x; turn != turns; ++turn) Shift::apply(x, a, b);
  keep(x, words);
}

template <class Op>
auto launcher(int lanes = 32) {
  return [=](int turns) { repeat<Op><<<sm_count(), kThreads>>>(inputs(), turns, lanes); };
}

double work_of_turn() { return 1.0 * sm_count() * kThreads / 32 * kUnroll; }

template <class Op>
void pipe(const std::string& name, Data random, int interval) {
  loads(name, kInstructions, work_of_turn(), 4000 / interval, launcher<Op>(), random);
}

void measure_all() {
  if (runs > 1 && !energy_counter().exists()) return;
  figure("power.limit", "W", [] { return energy_counter().limit_watts(); });
  // It comes first, since a context keeps the clocks up.
  figure("power.at_rest", "W", [] {
    const auto rest = [] { std::this_thread::sleep_for(std::chrono::milliseconds(10)); };
    return runs == 1
               ? 0
               : std::min(energy_counter().watts_during(rest), energy_counter().watts_during(rest));
  });
  load("one_lane", kInstructions, work_of_turn(), 2000, launcher<Fp32>(1));
  pipe<Fp32>("fp32", Data::kFloats, 2);
  pipe<Fp64>("fp64", Data::kDoubles, 3);
  pipe<Fp16>("fp16", Data::kHalves, 2);
  pipe<Shift>("shift", Data::kBits, 2);
  load("shift_of_two.zeros", kInstructions, work_of_turn(), 2000, launcher<ShiftOfTwo>());
  pipe<Multiply>("multiply", Data::kBits, 2);
  pipe<Special>("special", Data::kFloats, 8);
  load("loop", "turns of a warp a ns", sm_count() * kThreads / 32, 60000,
       [](int turns) { loop<<<sm_count(), kThreads>>>(inputs(), turns); });
  // These come last, since a chip that has been working is warm and leaks more.
  load("chain", kInstructions, 4.0 * sm_count() * kUnroll, 600,
       [](int turns) { chain<<<sm_count(), 128>>>(inputs(), turns); });
  load("asleep", "", 0, 1000, [](int turns) { doze<<<sm_count(), kThreads>>>(turns); });
  load("launches", "", 0, 400, [](int turns) {
    while (turns-- > 0) doze<<<1, 32>>>(0);
  });
}
