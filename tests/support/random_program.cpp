#include "support/random_program.h"

#include <fmt/format.h>

#include <random>
#include <vector>

namespace warpsim::test {
namespace {

constexpr const char* kHead = R"(#include <cstdio>
using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned; using u64 = unsigned long long;
#define BOTH __host__ __device__
constexpr u32 kBlocks = 2, kThreads = 45;
struct Small { u8 a; u16 b; };
struct Large { u32 a; Small s; u64 b; u8 c[5]; };
struct Shape { BOTH virtual u32 area(u32 x) const = 0; };
struct Square : Shape { u32 side; BOTH u32 area(u32 x) const override { return side * x; } };
struct Line : Shape { u64 length; BOTH u32 area(u32 x) const override { return length >> x % 32; } };
BOTH __noinline__ u32 measure(const Shape& shape, u32 x) { return shape.area(x); }
// Each call takes fuel, which bounds the work, and `depth` bounds the stack.
using Function = Large (*)(u32 depth, u32& fuel, u32 x, Large l, u32* p, Small s);
template <class Program> __global__ void kernel(u64* out, u32* scratch) {
  __shared__ u32 shared[kThreads];
  const u32 id = blockIdx.x * kThreads + threadIdx.x;
  out[id] = Program::run(id, scratch + id, shared + threadIdx.x);
}
template <class Program> int agrees(u32 seed, u64* out, u32* scratch) {
  kernel<Program><<<kBlocks, kThreads>>>(out, scratch);
  if (const cudaError_t error = cudaDeviceSynchronize()) return printf("seed %u: %s\n", seed, cudaGetErrorName(error)), 0;
  for (u32 id = 0, a, b; id < kBlocks * kThreads; ++id) {
    if (out[id] != Program::run(id, &a, &b)) return printf("seed %u differs in thread %u\n", seed, id), 0;
  }
  return 1;
}
)";

// Expressions have no effects and no undefined cases, so both compilers must agree.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed), functions_(2 + below(3)) {}

  std::string program(const std::string& name) {
    std::string text = "struct " + name + " {\n";
    for (unsigned i = 0; i < functions_; ++i) text += function(i);
    text += "static BOTH __noinline__ Function pick(u32 n) {\n";
    for (unsigned i = 1; i < functions_; ++i)
      text += fmt::format("if (n % {0} == {1}) return f{1};\n", functions_, i);
    return text + fmt::format(R"(return f0; }}
static BOTH u64 run(u32 id, u32* global, u32* shared) {{
u32 fuel = 12, local = 3; *global = id; *shared = id * 7;
const Large l = {0}(4, fuel, id * {1}u, {{id, {{1, 2}}, 99, {{1, 2, 3, 4, 5}}}}, id % 3 == 0 ? global : id % 3 == 1 ? shared : &local, {{u8(id), 9}});
return l.b * 31 + l.a * 17 + l.s.a + l.s.b * 5 + l.c[id % 5] + *global + *shared * 3 + local * 7 + fuel; }} }};
)",
                              below(2) == 0 ? "f0" : "pick(id / 3)", random_() | 1);
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }
  const char* one_of(std::initializer_list<const char*> choices) {
    return choices.begin()[below(choices.size())];
  }

  // In the pattern, E is an expression, P a place, C a condition, B a block and N a function's
  // number.
  std::string expand(std::string_view pattern, unsigned depth) {
    std::string text;
    for (const char letter : pattern) {
      text += letter == 'E'   ? '(' + expression(depth) + ')'
              : letter == 'P' ? place()
              : letter == 'C' ? expand(one_of({"(E & 1)", "(E % 5 < 2)", "(int(E) < int(E))",
                                               "(x % 4 == 1 || E > E)"}),
                                       depth)
              : letter == 'B' ? block(depth)
              : letter == 'N' ? std::to_string(below(functions_))
                              : std::string(1, letter);
    }
    return text;
  }

  std::string place() {
    return one_of({"x", "y", "w", "l.a", "l.b", "l.s.a", "l.s.b", "s.a", "s.b", "*p", "*q",
                   "array[x % 7]", "array[y % 7]", "array[2]", "l.c[y % 5]", "pairs[x % 3].b"});
  }

  std::string expression(unsigned depth) {
    if (depth == 0 || below(4) == 0)
      return below(5) == 0 ? fmt::format("{}u", random_() >> below(32)) : place() + " + 0u";
    return expand(one_of({"E + E",
                          "E - E",
                          "E * E",
                          "E ^ E",
                          "E & E",
                          "E | E",
                          "E << E % 32",
                          "E >> E % 32",
                          "E / (E | 1)",
                          "E % (E | 1)",
                          "u32(int(E) >> E % 32)",
                          "u32(int(E) / int(E % 100 + 2))",
                          "u64(E) * E",
                          "u32(short(E))",
                          "u32((signed char)E)",
                          "C ? E : E",
                          "u32(float(u16(E)) / 4)",
                          "u64(double(u32(E)) * 3)",
                          "~E",
                          "u64((long long)int(E) % 1000)"}),
                  depth - 1);
  }

  std::string statement(unsigned depth) {
    constexpr const char* kCallByPointer =
        "if (depth && fuel) { const u32 r = pick(E)(depth - 1, --fuel, E, l, "
        "&array[y % 7], l.s).a; P += r; }";
    constexpr const char* kVirtualCall =
        "{ Square a; a.side = E; Line b; b.length = E; const Shape* c = &a; "
        "if C c = &b; P += measure(*c, E); }";
    constexpr const char* kSwitch =
        "switch (E % 6) { case 0: B break; case 1: y++; case 2: B break; case 3: x ^= y; "
        "break; case 4: w *= 3; break; default: B }";
    if (depth == 0 || below(3) == 0) {
      return expand(
                 one_of({"P = E;", "P += E;", "P ^= E;", "P += E;", "q = C ? p : &array[E % 7];",
                         "s = pairs[E % 3];", "pairs[E % 3] = l.s;",
                         "if (depth && fuel) l = fN(depth - 1, --fuel, E, l, q, s);",
                         kCallByPointer, kVirtualCall, "if (E % 9 == 0) { l.a += y; return l; }"}),
                 2) +
             '\n';
    }
    const std::string label = fmt::format("out{}", ++labels_);
    if (below(8) == 0)
      return expand("for (u32 i = 0; i < 3; ++i) for (u32 j = 0; j <= i; ++j) { B if C goto " +
                        label + "; } " + label + ":;",
                    depth - 1);
    return expand(
        one_of({"if C B", "if C B else B", "for (u32 i = 0, n = E % 4; i < n; ++i) { y += i; B }",
                "for (u32 i = 0; i < 4; ++i) { if C continue; B if C break; }",
                "{ u32 n = 3; do B while (--n && C); }", kSwitch}),
        depth - 1);
  }

  std::string block(unsigned depth) {
    std::string text = "{\n";
    for (unsigned i = 1 + below(2); i != 0; --i) text += statement(depth);
    return text + "}\n";
  }

  std::string function(unsigned index) {
    std::string text = fmt::format(
        "static BOTH {} Large f{}(u32 depth, u32& fuel, u32 x, Large l, u32* p, Small s) {{\n"
        "u32 y = x / 3, array[7] = {{x, 1, y, 3, 4, x + y, 6}}, *q = &array[x % 7]; u64 w = l.b + "
        "x; Small pairs[3] = {{s, l.s, {{7, 8}}}};\n",
        one_of({"", "__noinline__"}), index);
    for (unsigned i = 2 + below(2); i != 0; --i) text += statement(2);
    return text +
           "l.b += w + array[y % 7] + pairs[y % 3].a + s.b; l.a ^= x + y + *q; return l; }\n";
  }

  std::mt19937 random_;
  unsigned functions_;
  unsigned labels_ = 0;
};

}  // namespace

std::string random_programs(unsigned first_seed, unsigned count) {
  std::string text = kHead;
  std::string calls;
  for (unsigned seed = first_seed; seed < first_seed + count; ++seed) {
    text += Generator(seed).program(fmt::format("Program{}", seed));
    calls += fmt::format("agreed += agrees<Program{0}>({0}, out, scratch);\n", seed);
  }
  return text + R"(int main() { u64* out; u32* scratch; int agreed = 0;
cudaDeviceSetLimit(cudaLimitStackSize, 16384);
cudaMallocManaged(&out, kBlocks * kThreads * 8); cudaMalloc(&scratch, kBlocks * kThreads * 4);
)" + calls +
         R"(printf("%d agree\n", agreed); })";
}

}  // namespace warpsim::test
