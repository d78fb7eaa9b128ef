// The shipped GPUs against the peak rates in NVIDIA's data sheets and architecture papers.
#include "config/gpu.h"
#include "config/reader.h"
#include "unit/simulation.h"

namespace warpsim::test {
namespace {

struct Operation {
  const char* text;   // {0} is its chain's number
  u32 multiply_adds;  // of a warp
};

constexpr Operation kF32{"fma.rn.f32 s{0}, s{0}, %f0, %f0;", 32};
constexpr Operation kF64{"fma.rn.f64 d{0}, d{0}, x, x;", 32};
constexpr Operation kF16{"fma.rn.f16x2 a{0}, a{0}, %t, %t;", 64};
#define FOUR "{{a{0}, b{0}, c{0}, e{0}}}"
#define TWO "{{a{0}, b{0}}}"
#define MMA(shape, types, sum, a, b) \
  "mma.sync.aligned." shape ".row.col." types " " sum ", " a ", " b ", " sum ";"
#define OPERAND1 "{{%t}}"
#define OPERAND2 "{{%t, %t}}"
#define OPERAND4 "{{%t, %t, %t, %t}}"
constexpr Operation kVolta{MMA("m8n8k4", "f16.f16.f16.f16", FOUR, OPERAND2, OPERAND2), 1024};
constexpr Operation kTuringToSingle{MMA("m16n8k8", "f32.f16.f16.f32", FOUR, OPERAND2, OPERAND1),
                                    1024};
constexpr Operation kTuringBytes{MMA("m8n8k16", "s32.s8.s8.s32", TWO, OPERAND1, OPERAND1), 1024};
constexpr Operation kHalves{MMA("m16n8k16", "f16.f16.f16.f16", TWO, OPERAND4, OPERAND2), 2048};
constexpr Operation kToSingle{MMA("m16n8k16", "f32.f16.f16.f32", FOUR, OPERAND4, OPERAND2), 2048};
constexpr Operation kTf32{MMA("m16n8k8", "f32.tf32.tf32.f32", FOUR, OPERAND4, OPERAND2), 1024};
constexpr Operation kBytes{MMA("m16n8k32", "s32.s8.s8.s32", FOUR, OPERAND4, OPERAND2), 4096};
constexpr Operation kFp8{MMA("m16n8k32", "f32.e4m3.e4m3.f32", FOUR, OPERAND4, OPERAND2), 4096};
constexpr Operation kDoubles{MMA("m8n8k4", "f64.f64.f64.f64", "{{d{0}, g{0}}}", "{{x}}", "{{x}}"),
                             256};

// In tera-operations a second, from the cycles that twice the turns add on one SM.
double peak_of(const std::string& gpu, const Operation& operation) {
  constexpr u32 kChains = 4;
  constexpr u32 kCopies = 32;
  constexpr u32 kWarps = 16;
  constexpr u32 kTurns = 4;
  std::string turn;
  std::string results;
  for (u32 i = 0; i < kChains * kCopies; ++i)
    turn += fmt::format(fmt::runtime(operation.text), i % kChains);
  for (u32 i = 0; i < kChains; ++i)
    results += fmt::format("st.u32 [%out], a{0}; st.f32 [%out+4], s{0}; st.f64 [%out+8], d{0};", i);
  const auto cycles = [&](u32 turns) {
    return Simulation{.block = {32 * kWarps}, .gpu = gpu}
        .run(fmt::format(
            R"(.reg .b32 a<4>, b<4>, c<4>, e<4>; .reg .f32 s<4>; .reg .f64 d<4>, g<4>, x; mov.u32 %r1, 0;
           again: .pragma "nounroll"; {} add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, {}; @%p0 bra again; {})",
            turn, turns, results))
        .cycles;
  };
  const config::Config config = config::read_gpu(gpu);
  const double operations = 2.0 * operation.multiply_adds * kChains * kCopies * kWarps * kTurns;
  return operations / static_cast<double>(cycles(2 * kTurns) - cycles(kTurns)) * config[gpu::kSms] *
         config[gpu::kSmClock] / 1e6;
}

TEST(PeakRates, OfArithmeticAreThePublishedOnes) {
  const std::map<std::string, std::vector<std::pair<Operation, double>>> published{
      {"v100", {{kF32, 15.7}, {kF64, 7.8}, {kF16, 31.3}, {kVolta, 125}}},
      {"t4",
       {{kF32, 8.1}, {kF64, 0.254}, {kF16, 16.2}, {kTuringToSingle, 65}, {kTuringBytes, 130}}},
      {"a100",
       {{kF32, 19.5},
        {kF64, 9.7},
        {kF16, 78},
        {kToSingle, 312},
        {kTf32, 156},
        {kBytes, 624},
        {kDoubles, 19.5}}},
      {"rtx3070",
       {{kF32, 20.3},
        {kF64, 0.317},
        {kF16, 20.3},
        {kHalves, 81.3},
        {kToSingle, 40.6},
        {kTf32, 20.3},
        {kBytes, 162.6},
        {kDoubles, 0.317}}},
      {"rtx4090",
       {{kF32, 82.6},
        {kF64, 1.29},
        {kF16, 82.6},
        {kHalves, 330.3},
        {kToSingle, 165.2},
        {kTf32, 82.6},
        {kBytes, 660.6},
        {kFp8, 330.3},
        {kDoubles, 1.29}}},
      {"rtx5090",
       {{kF32, 104.8},
        {kF64, 1.64},
        {kF16, 104.8},
        {kHalves, 419},
        {kToSingle, 209.5},
        {kTf32, 104.8},
        {kBytes, 838},
        {kFp8, 419},
        {kDoubles, 1.64}}},
      {"h100", {{kF32, 67}, {kF64, 34}, {kF16, 134}}},
      {"h200", {{kF32, 67}, {kF64, 34}, {kF16, 134}}}};
  for (const std::string& gpu : config::shipped_gpus()) {
    for (const auto& [operation, rate] : published.at(gpu))
      EXPECT_NEAR(peak_of(gpu, operation) / rate, 1, 0.07) << gpu << ": " << operation.text;
  }
}

TEST(PeakRates, OfDramAreThePublishedOnes) {
  const std::map<std::string, double> gigabytes{{"v100", 900},    {"t4", 320},       {"a100", 1555},
                                                {"rtx3070", 448}, {"rtx4090", 1008}, {"h100", 3350},
                                                {"h200", 4800},   {"rtx5090", 1792}};
  for (const std::string& gpu : config::shipped_gpus()) {
    const config::Config config = config::read_gpu(gpu);
    EXPECT_NEAR(config[gpu::kDramClock] * 2 * config[gpu::kDramBusBits] / 8000 / gigabytes.at(gpu),
                1, 0.01)
        << gpu;
  }
}

}  // namespace
}  // namespace warpsim::test
