// PTX as other compilers and people write it, and PTX that the driver refuses.
#include <cuda.h>

#include "../support.h"

unsigned long long* out;

std::string head(const char* version = "8.0", const char* target = "sm_90") {
  return std::string(".version ") + version + "\n.target " + target + "\n.address_size 64\n";
}

// Each thread stores its `x`.
std::string kernel(const std::string& body) {
  return "\n.entry k(.param .u64 out) { .reg .b64 x, y, place; .reg .b32 t, a, b; .reg .b16 h; "
         ".reg .f32 f;"
         ".reg .f64 d; .reg .pred p; mov.u32 t, %tid.x; mov.b64 x, 0; mov.b32 a, 0;\n" +
         body +
         "\nld.param.u64 place, [out]; mad.wide.u32 place, t, 8, place; st.global.u64 [place], x; "
         "ret; }\n";
}

void run(const char* name, const std::string& text, std::vector<CUjit_option> options = {},
         std::vector<void*> values = {}) {
  CUmodule module;
  CUfunction function;
  void* arguments[] = {&out};
  std::memset(out, 0, 32 * sizeof *out);
  int status =
      cuModuleLoadDataEx(&module, text.c_str(), options.size(), options.data(), values.data());
  if (status != 0) return void(std::printf("%s: refused with %d\n", name, status));
  status = cuModuleGetFunction(&function, module, "k");
  if (status == 0)
    status = cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr);
  if (status == 0) status = cuCtxSynchronize();
  std::printf("%s: %d, %llx %llx\n", name, status, out[1], out[30]);
}

const std::string kWiden = "cvt.u64.u32 x, a;";

void ranges_and_arrays() {
  for (const std::string space : {"global", "shared", "local"}) {
    const std::string range = "." + space + " .u32 v<3>;";
    const std::string use = "st." + space + ".u32 [v0], 1; st." + space +
                            ".u32 [v2], 20; bar.sync 0; ld." + space + ".u32 a, [v0]; ld." + space +
                            ".u32 b, [v2]; mov.b64 x, {a, b};";
    run(("a range in " + space).c_str(),
        head() + (space == "global" ? range + kernel(use) : kernel(range + use)));
    run(("elements in " + space).c_str(),
        head() + (space == "global" ? ".global .u32 v[64];" : "") +
            kernel((space == "global" ? "" : "." + space + " .u32 v[64];") + "st." + space +
                   ".u32 v[2], 7; bar.sync 0; ld." + space + ".u32 a, [v+8];" + kWiden));
  }
  const std::string table = ".global .u32 v[8] = {1, 2, 3, 4, 5, 6, 7, 8};";
  run("an element by a register",
      head() + table + kernel("mov.u64 y, 4; ld.global.u32 a, v[y];" + kWiden));
  run("an element by a sum",
      head() + table + kernel("mov.u64 y, 0; ld.global.u32 a, v[y+4];" + kWiden));
  run("an element's address",
      head() + table + kernel("mov.u64 y, v[3]; ld.global.u32 a, [y];" + kWiden));
  run("an element's atomic", head() + table + kernel("atom.global.or.b32 a, v[5], 0;" + kWiden));
  run("a range of arguments",
      head() +
          ".func (.param .u32 r) g(.param .u32 m, .param .u32 n) { .reg .u32 i, j; ld.param.u32 i, "
          "[m]; ld.param.u32 j, [n]; sub.u32 i, i, j; st.param.u32 [r], i; ret; }" +
          kernel("{ .param .u32 q<3>; st.param.u32 [q0], 50; st.param.u32 [q1], t; call (q2), g, "
                 "(q0, q1); ld.param.u32 a, [q2]; }" +
                 kWiden));
}

void operands() {
  run("a real argument", head() + ".func (.reg .f32 r) g(.reg .f32 n) { add.f32 r, n, n; ret; }" +
                             kernel("call (f), g, (1.5); mov.b32 a, f;" + kWiden));
  for (const std::string conversion :
       {"cvt.s8.s32", "cvt.u8.s32", "cvt.s16.s32", "cvt.u16.s32", "cvt.sat.s8.s32",
        "cvt.rzi.s8.f32", "cvt.rzi.u16.f32", "cvt.rn.f16.f32"}) {
    const std::string source = "mov.b32 b, 0xC0408381; mov.b32 a, -1; mov.b64 x, -1;";
    run((conversion + " to a word").c_str(),
        head() + kernel(source + conversion + " a, b;" + kWiden));
    run((conversion + " to two words").c_str(), head() + kernel(source + conversion + " x, b;"));
  }
  const std::string finer =
      "mov.u32 a, %ntid.x; add.u32 a, a, 0x3F8000E0; mov.b32 f, a; mul.f32 f, f, f; add.f32 f, f, "
      "0fBF800200; mov.b32 a, f;";
  run("a fused product", head() + kernel(finer + kWiden));
  run("the same, not optimised", head() + kernel(finer + kWiden), {CU_JIT_OPTIMIZATION_LEVEL},
      {nullptr});
}

void old_versions() {
  const std::string maxwell = head("6.0", "sm_52");
  for (const std::string way : {"up", "down", "bfly", "idx"})
    run(("shfl." + way).c_str(),
        maxwell + kernel("shfl." + way + ".b32 a|p, t, 3, " + (way == "up" ? "0" : "31") +
                         "; selp.b32 b, 1, 0, p; mov.b64 x, {a, b};"));
  run("vote.ballot", maxwell + kernel("setp.lt.u32 p, t, 9; @!p bra skip; setp.gt.u32 p, t, 2; "
                                      "vote.ballot.b32 a, p; skip:" +
                                      kWiden));
  run("vote.all",
      maxwell +
          kernel(
              "setp.lt.u32 p, t, 9; @!p bra skip; vote.all.pred p, p; selp.b32 a, 1, 0, p; skip:" +
              kWiden));
  for (const std::string operation :
       {"add.f32 f, f, f", "mul.f32 f, f, 2.0", "mad.f32 f, f, 2.0, f", "max.f32 f, f, f",
        "neg.f32 f, f", "mov.f32 f, f"})
    run(("sm_13's " + operation).c_str(),
        head("2.3", "sm_13") + kernel("mov.b32 f, t; " + operation + "; mov.b32 a, f;" + kWiden));
  run("local memory outside a function",
      head("2.3", "sm_20") + ".local .u32 m, n; .func g() { st.local.u32 [n], 4; ret; }" +
          kernel("st.local.u32 [m], t; call g; ld.local.u32 a, [m]; ld.local.u32 b, [n]; mov.b64 "
                 "x, {a, b};"));
  run("parameters in the body",
      ".version 1.3\n.target sm_13\n.entry k { .reg .u64 p; .param .u64 out; ld.param.u64 p, "
      "[out]; st.global.u32 [p+8], 5; exit; }");
  run("printf without a result",
      head() +
          ".extern .func vprintf(.param .b64 a, .param .b64 b); .global .b8 text[3] = {104, 10, "
          "0};" +
          kernel("setp.ne.u32 p, t, 0; @p bra skip; { .param .b64 m, n; cvta.global.u64 y, text; "
                 "st.param.b64 [m], y; st.param.b64 [n], 0; call vprintf, (m, n); } skip:"));
}

void mistakes() {
  run("a version to come", head("42.0") + kernel(""));
  run("a newer target", head("8.8", "sm_120") + kernel(""));
  run("a target newer than the version", head("6.5", "sm_80") + kernel(""));
  run("an instruction newer than the target",
      head("8.0", "sm_75") + kernel("redux.sync.add.u32 a, t, -1;"));
  run("an instruction of sm_90a", head() + kernel("setmaxnreg.dec.sync.aligned.u32 40;"));
  run("a narrow source", head() + kernel("add.u32 a, a, h;"));
  run("a wide result", head() + kernel("and.b32 x, a, a;"));
  run("too many constants",
      head() + ".visible .const .b8 many[70000];" + kernel("ld.const.u8 x, [many];"));
  run("a real register in an integer sum", head() + kernel("add.s32 a, f, a;"));
  run("an operand too few", head() + kernel("add.s32 a, a;"));
  run("no rounding", head() + kernel("fma.f32 f, f, f, f;"));
  run("an unknown modifier", head() + kernel("add.quickly.s32 a, a, a;"));
  run("a shuffle without sync", head() + kernel("shfl.up.b32 a, t, 1, 0;"));
}

int main() {
  CHECK(cudaMallocHost(&out, 32 * sizeof *out));
  ranges_and_arrays();
  operands();
  old_versions();
  mistakes();
}
