// What CUDA programs cannot show of textures: samplers of their own, swizzles, bad handles and the
// sectors that a fetch asks for. The programs in ../programs compare the rest with hardware.
#include "device/textures.h"

#include <cstring>
#include <numeric>
#include <random>

#include "config/reader.h"
#include "device/module.h"
#include "support/scratch.h"
#include "timing/engine/gpu.h"

namespace warpsim::test {
namespace {

using exec::AddressMode;
using exec::Component;
using exec::Descriptor;

// A texture of 64 x 4 floats, each its own index, and a warp that runs a body with it.
class Textures : public testing::Test {
 protected:
  Textures() {
    const exec::Image image{.width = 64, .height = 4, .format = {exec::ChannelKind::kFloat, {32}}};
    texture.image = device::find_array(memory, device::create_array(memory, {image}))->image;
    auto* texels = reinterpret_cast<f32*>(exec::host_pointer(texture.image.address));
    std::iota(texels, texels + 256, 0.0F);
  }

  // Returns what the body leaves in f0 to f3.
  std::vector<f32> run(const std::string& body, u64 sampler = 0,
                       const std::string& variables = "") {
    const config::Config config = config::read_gpu("h100");
    device::ManagedVariables managed;
    device::Module::Shared shared;
    device::Module module(
        {".version 9.0 .target sm_90, texmode_independent .address_size 64 " + variables +
             ".entry k(.param .texref t, .param .samplerref s, .param .u64 out) {"
             ".reg .f32 f<4>; .reg .b32 x; .reg .b64 a; .reg .pred p; mov.u32 x, %tid.x;" +
             body + "ld.param.u64 a, [out]; st.global.v4.f32 [a], {f0, f1, f2, f3}; }",
         "test.ptx"},
        {config, memory, 0, exec::Simd::kPortable, shared}, managed);
    const u64 out = memory.allocate({.bytes = 16});
    const u64 arguments[] = {device::create_object(memory, 0, texture), sampler, out};
    exec::Launch launch{module.function("k").kernel, {}, {32}};
    launch.arguments.resize(sizeof arguments);
    std::memcpy(launch.arguments.data(), arguments, sizeof arguments);
    exec::Grid grid(launch, config);
    Workers workers(1);
    timing::Gpu gpu(config, memory.pages(), workers, {});
    gpu.submit(grid);
    while (gpu.run(kNever).empty()) {
    }
    counts = grid.counts;
    fault = grid.fault ? grid.fault->what() : "";
    const auto* results = reinterpret_cast<const f32*>(exec::host_pointer(out));
    return {results, results + 4};
  }

  device::AddressSpace memory{{kGiB}};
  Descriptor texture{.kind = Descriptor::Kind::kTexture};
  Counts counts;
  std::string fault;
};

constexpr u64 kNearest = exec::literal_sampler(false, exec::Filter::kNearest, AddressMode::kClamp);
constexpr u64 kLinear = exec::literal_sampler(false, exec::Filter::kLinear, AddressMode::kClamp);

TEST_F(Textures, TakeTheSamplerThatAFetchNames) {
  const std::string fetch = "tex.2d.v4.f32.f32 {f0, f1, f2, f3}, [t, s, {2.0, 1.5}];";
  EXPECT_EQ(run(fetch, kNearest)[0], 66);
  EXPECT_EQ(run(fetch, kLinear)[0], 65.5);
  const Descriptor repeating{
      .kind = Descriptor::Kind::kSampler,
      .sampler = {.is_normalised = true,
                  .address_modes = {AddressMode::kWrap, AddressMode::kWrap}}};
  EXPECT_EQ(run(fetch, device::create_object(memory, 0, repeating))[0], 128);
}

TEST_F(Textures, TakeAModulesSamplerWithItsFields) {
  EXPECT_THAT(run("tex.2d.v4.f32.f32 {f0, f1, f2, f3}, [t, own, {64.0, 0.5}];"
                  "txq.addr_mode_0.b32 x, [own]; cvt.rn.f32.u32 f1, x;"
                  "mov.u64 a, own; istypep.samplerref p, a; selp.f32 f2, 1.0, 0.0, p;"
                  "istypep.texref p, a; selp.f32 f3, 1.0, 0.0, p;",
                  0,
                  ".global .samplerref own = {addr_mode_0 = clamp_to_border, filter_mode = linear, "
                  "force_unnormalized_coords = 1};"),
              ElementsAre(31.5, 4, 1, 0));
  EXPECT_THAT(error_of([&] { run("", 0, ".global .samplerref own = {filter_mode = cubic};"); }),
              HasSubstr("'cubic' is not a value of 'filter_mode'"));
}

TEST_F(Textures, ArrangeTheirComponents) {
  texture.components = {Component::kZero, Component::kFirst, Component::kFirst, Component::kOne};
  EXPECT_THAT(run("tex.2d.v4.f32.s32 {f0, f1, f2, f3}, [t, s, {70, 0}];", kNearest),
              ElementsAre(0, 63, 63, 1));
}

// It is the first lane that is seen in these.
TEST_F(Textures, GiveEachLaneItsOwnSampler) {
  const auto fetch = [this](u64 of_first, u64 of_others) {
    return run(
        fmt::format("setp.eq.u32 p, x, 0; selp.b64 a, {:#x}, {:#x}, p;"
                    "tex.2d.v4.f32.f32 {{f0, f1, f2, f3}}, [t, a, {{2.0, 1.5}}];"
                    "shfl.sync.idx.b32 f1, f0, 7, 31, -1;",
                    of_first, of_others));
  };
  EXPECT_THAT(fetch(kNearest, kLinear), ElementsAre(66, 65.5, 0, 0));
  EXPECT_THAT(fetch(kLinear, kNearest), ElementsAre(65.5, 66, 0, 0));
}

TEST_F(Textures, GiveALaneTheSameTexelWhereverTheOthersAre) {
  const auto fetch = [this](const char* last_lane) {
    const std::vector<f32> texel =
        run(fmt::format("setp.eq.u32 p, x, 31; selp.f32 f0, {}, 5.75, p;"
                        "tex.2d.v4.f32.f32 {{f0, f1, f2, f3}}, [t, s, {{f0, 2.5}}];",
                        last_lane),
            kNearest);
    std::array<u32, 4> bits;
    std::memcpy(bits.data(), texel.data(), sizeof bits);
    return bits;
  };
  std::ranges::generate_n(reinterpret_cast<u32*>(exec::host_pointer(texture.image.address)), 256,
                          std::mt19937(1));
  texture.image.width = 16;
  using enum exec::ChannelKind;
  for (const auto kind : {kUnsigned, kSigned, kUnsignedNormal, kSignedNormal, kFloat}) {
    for (const u8 bits : {8, 16, 32}) {
      if (kind == kFloat ? bits == 8 : kind >= kUnsignedNormal && bits == 32) continue;
      for (const u32 channels : {1, 2, 4}) {
        texture.image.format = {kind};
        std::fill_n(texture.image.format.bits.begin(), channels, bits);
        EXPECT_EQ(fetch("1.0"), fetch("-1.0")) << channels << " of " << +bits << " bits";
        EXPECT_NE(fetch("1.0")[0], 0);
      }
    }
  }
}

TEST_F(Textures, TakeLongerByCoordinatesThanByIndex) {
  const auto cycles = [&](const std::string& fetch) {
    run("shr.u32 x, x, 10;" + fetch, kNearest);
    return counts.named("warp_cycles");
  };
  // Sampling has a latency of its own, and takes four more passes.
  EXPECT_EQ(cycles("tex.2d.v4.f32.f32 {f0, f1, f2, f3}, [t, s, {x, x}];"),
            cycles("tex.2d.v4.f32.s32 {f0, f1, f2, f3}, [t, s, {x, x}];") + 22 + 4 * 2);
}

TEST_F(Textures, AskL1ForEachSectorOnce) {
  const std::string fetch =
      "cvt.rn.f32.u32 f0, x; tex.2d.v4.f32.f32 {f0, f1, f2, f3}, [t, s, {f0, 2.0}];";
  run(fetch, kNearest);
  EXPECT_EQ(counts.named("l1.load_sectors"), 4);
  run(fetch, kLinear);
  EXPECT_EQ(counts.named("l1.load_sectors"), 8);
}

TEST_F(Textures, GiveZerosWhenUnboundAndFaultOnABadSamplerOrAddress) {
  const std::string fetch = "tex.2d.v4.f32.s32 {f0, f1, f2, f3}, [t, s, {0, 0}];";
  run(fetch, 77);
  EXPECT_THAT(fault, HasSubstr("0x4d is not a sampler"));
  EXPECT_THAT(run("mov.f32 f0, 1.0; tex.1d.v4.f32.s32 {f0, f1, f2, f3}, [loose, s, {0}];", kNearest,
                  ".global .texref loose;"),
              ElementsAre(0, 0, 0, 0));
  texture.image.address = 4096;
  run(fetch, kNearest);
  EXPECT_THAT(fault, HasSubstr("texel at unmapped address 0x1000"));
}

}  // namespace
}  // namespace warpsim::test
