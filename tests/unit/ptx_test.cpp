#include <bit>

#include "ptx/constant.h"
#include "ptx/fatbinary.h"
#include "unit/simulation.h"

namespace warpsim::test {
namespace {

const std::string kHeader = ".version 9.0\n.target sm_90a, debug\n.address_size 64\n";

ptx::Operand constant(const std::string& expression) {
  return *ptx::parse(kHeader + ".global .b64 v = " + expression + ";", "t")
              .variables[0]
              .initialiser;
}

TEST(Parser, FoldsConstantExpressions) {
  EXPECT_EQ(constant("0x10 + 010 + 0b10 + 10U").bits, 36);
  EXPECT_EQ(constant("(1 + 2) * 3 << 1 | WARP_SZ").bits, 50);
  EXPECT_EQ(constant("-7 / 2").bits, -3);
  EXPECT_EQ(constant("(.u64) -8 >> 60").bits, 15);
  EXPECT_EQ(constant("-1 < 1U ? 5 : !0 + (2 >= 2)").bits, 2);
  EXPECT_EQ(constant("1.5e1 / 2").bits, std::bit_cast<u64>(7.5));
  EXPECT_EQ(ptx::encode_constant(constant("-0f3F800000"), "f64"), std::bit_cast<u64>(-1.0));
}

TEST(Parser, ReadsEveryKindOfDirective) {
  const ptx::Module module = ptx::parse(kHeader + R"(
    .file 1 "a.cu", 0, 0
    .extern .func (.param .b32 result) outside(.param .b64 p) .noreturn;
    .visible .global .attribute(.managed) .align 8 .u32 grid[][2] = {{1, 2}, {3}}, other;
    .const .u8 bytes[2] = {0xFF(generic(grid) + 4), 0xFF00(grid)};
    .global .samplerref sampler = {addr_mode_0 = clamp_to_edge, normalized_coords = 1};
    .func (.reg .b32 r) inner(.reg .b32 x) { /* nothing */ ret; }
    .alias outer, inner;
    .weak .entry k(.param .u64 .ptr .global .align 4 a, .param .align 16 .b8 s[32])
    .maxntid 128, 2 .minnctapersm 2 .pragma "nounroll"; {
      .reg .v4 .f32 v;  .reg .pred p<2>;  .reg .b64 %rd<3>;
      proto: .callprototype (.param .b32 _) _ (.param .b8 _[4]);
      targets: .branchtargets top;
      .loc 1 7 2, function_name name+3, inlined_at 1 2 3
    top:
      { .reg .b32 p0;  @!p1 tex.2d.v4.f32.f32 v|p1, [%rd0, sampler, {v.x, v.g}]; }
      ld .global .L2::128B.f32 v.w, [%rd2+-8];
      call.uni (%rd1), outer, (%rd2);
    }
    .section .debug_str { name: .b8 1, 2 // }
    })",
                                        "t");
  EXPECT_TRUE(module.is_debug);
  EXPECT_EQ(module.architecture(), 90);
  EXPECT_EQ(module.variables[0].bytes(), 16);
  EXPECT_TRUE(module.variables[1].is_managed);
  const ptx::Function& kernel = *module.find_kernel("k");
  EXPECT_THAT(kernel.directives.at("maxntid"), ElementsAre(128, 2));
  EXPECT_EQ(kernel.variables[0].alignment(), 8);
  EXPECT_EQ(kernel.variables[1].alignment(), 16);
  EXPECT_TRUE(kernel.code[0].guard->negated);
  EXPECT_EQ(kernel.code[0].source.line, 7);
  EXPECT_EQ(kernel.code[1].opcode, "ld.global.L2::128B.f32");
  EXPECT_EQ(kernel.code[1].operands[0].symbol.element, 3);
  EXPECT_EQ(kernel.code[1].operands[1].items[0].bits, -8);
  EXPECT_EQ(module.functions[kernel.code[2].operands[1].symbol.index].name, "inner");
}

TEST(Parser, RefusesWhatIsNotPtxWithItsLine) {
  const std::pair<std::string, std::string> cases[] = {
      {"frobnicate.u32 %r1;", "t:3: 'frobnicate.u32' is not a PTX instruction"},
      {"add.u32 %r1 %r2;", "t:3: syntax error, unexpected name"},
      {"add.u32 %r32, %r1, 1;", "t:3: '%r32' is not declared"},
      {"bra nowhere;", "t:3: 'nowhere' is not declared"},
      {"a: a: ret;", "t:3: 'a' is declared twice"},
      {"mov.u32 %r1, 1 / 0;", "t:3: division by zero"},
      {".local .q32 x;", "t:3: '.q32' is not a type"},
      {"mov.u32 %r1, 99999999999999999999;", "is not a 64-bit number"},
      {"`", "t:3: unexpected character 0x60"},
      {"/* open", "never closed"},
      {std::string(300, '{'), "t:3: brackets nest more than 256 deep"}};
  for (const auto& each : cases) {
    EXPECT_THAT(error_of([&] { ptx::parse(kernel_around("\r\n" + each.first), "t"); }),
                HasSubstr(each.second));
  }
}

struct Entry {
  u16 kind;
  u32 architecture;
  u64 flags = 0;
};

// Each entry holds its own position, as a digit.
std::string container_of(const std::vector<Entry>& entries) {
  std::string bytes;
  const auto append = [&bytes](auto... fields) {
    (bytes.append(reinterpret_cast<char*>(&fields), sizeof fields), ...);
  };
  append(0xBA55ED50U, u16{1}, u16{16}, u64{72 * entries.size()});
  for (const Entry& entry : entries) {
    append(entry.kind, u16{}, 64U, u64{8}, u64{}, 0U, entry.architecture, u64{}, entry.flags, u64{},
           u64{}, static_cast<u64>('0' + (&entry - entries.data())));
  }
  return bytes;
}

TEST(Parser, AllowsMappedDoublesOnlyBeforeSm13) {
  EXPECT_EQ(ptx::parse(".version 1.4 .target sm_12, map_f64_to_f32", "t").architecture(), 12);
  EXPECT_EQ(error_of([] { ptx::parse(".version 1.4 .target sm_13, map_f64_to_f32", "t"); }),
            "t:1: 'map_f64_to_f32' is only for targets before sm_13");
}

TEST(Parser, ReadsABodyOnDemandWithItsOwnLines) {
  ptx::Module module = ptx::parse(kHeader + R"(.global .u32 word;
    .entry wrong() { not PTX }
    .entry right() .maxntid 32 { // }
      .pragma "}"; /* { */
      { st.global.u32 [word], 1; }
    })",
                                  "t", ptx::Bodies::kOnDemand);
  const ptx::Function& right = *module.find_kernel("right");
  EXPECT_TRUE(right.code.empty());
  ptx::read_body(module, right);
  ASSERT_EQ(right.code.size(), 1);
  EXPECT_EQ(right.code[0].line, 8);
  EXPECT_THAT(error_of([&module] { ptx::read_body(module, *module.find_kernel("wrong")); }),
              testing::StartsWith("t:5: "));
}

TEST(Fatbinary, ChoosesTheNewestPtxThatFitsElseTheOldest) {
  const std::string bytes =
      container_of({{1, 80}, {2, 86}, {1, 90}, {1, 90, 0x100000}, {1, 75}, {1, 120}});
  const ptx::Fatbinary fatbinary(bytes);
  EXPECT_EQ(fatbinary.by_preference(70)[0]->contents(), "4");
  EXPECT_EQ(fatbinary.by_preference(89)[0]->architecture, 86);
  EXPECT_EQ(fatbinary.by_preference(89)[1]->contents(), "0");
  EXPECT_EQ(fatbinary.by_preference(90)[0]->contents(), "3");
  EXPECT_EQ(fatbinary.by_preference(100)[0]->contents(), "2");
  EXPECT_EQ(fatbinary.choose_cubin(89)->architecture, 86);
  EXPECT_EQ(fatbinary.choose_cubin(80), nullptr);
}

TEST(Fatbinary, RefusesOneThatIsCutShortOrDoesNotDecompress) {
  const std::string bytes = container_of({{1, 80, 0x8000}});
  EXPECT_THAT(error_of([&] { ptx::Fatbinary(std::string_view(bytes).substr(0, 50)); }),
              HasSubstr("cut short"));
  EXPECT_THAT(error_of([&] { return ptx::Fatbinary(bytes).by_preference(80)[0]->contents(); }),
              HasSubstr("does not decompress"));
}

}  // namespace
}  // namespace warpsim::test
