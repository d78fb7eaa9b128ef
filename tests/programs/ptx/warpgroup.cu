// `wgmma` in each type and layout, on numbers whose sums are exact.
#include "hopper.h"

constexpr int kSharedBytes = 32768;
constexpr int kSums = 12;  // n is 24, or 48 for halves

struct Case {
  const uint32_t* shared;
  const uint32_t* registers;  // of A, and then the sums
  uint64_t left, right;       // descriptors, from the start of the shared memory
  uint32_t keeps_sums;
  uint32_t* out;
};

// `operands` finds A in LEFT or IN_REGISTERS, B in %13, metadata in %18 and whether to add in p.
#define LEFT "%12"
#define IN_REGISTERS "{%14, %15, %16, %17}"
#define PRODUCT(type, spelling, operands)                                                         \
  run(type, spelling " " operands,                                                                \
      [] __device__(uint32_t(&d)[kSums], uint64_t a, uint64_t b, const uint32_t* r, uint32_t e,   \
                    uint32_t adds) {                                                              \
        PTX("{.reg .pred p; setp.ne.u32 p, %19, 0; wgmma.fence.sync.aligned; "                    \
            "wgmma.mma_async" spelling                                                            \
            " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11}, " operands                      \
            ";"                                                                                   \
            "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;}",                 \
            : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]), "+r"(d[4]), "+r"(d[5]), "+r"(d[6]), \
              "+r"(d[7]), "+r"(d[8]), "+r"(d[9]), "+r"(d[10]), "+r"(d[11])                        \
            : "l"(a), "l"(b), "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3]), "r"(e), "r"(adds));     \
      })
#define DENSE ".sync.aligned"
#define SPARSE ".sp.sync.aligned"

template <class Product>
__global__ void multiply(Case one, Product product) {
  auto* shared = reinterpret_cast<uint32_t*>(aligned_shared());
  for (int i = threadIdx.x; i < kSharedBytes / 4; i += blockDim.x) shared[i] = one.shared[i];
  PTX("fence.proxy.async;", ALONE);
  __syncthreads();
  const uint32_t* own = one.registers + threadIdx.x * (5 + kSums);
  uint32_t sums[kSums];
  for (int i = 0; i < kSums; ++i) sums[i] = own[5 + i];
  const uint64_t start = in_shared(shared) >> 4;
  product(sums, one.left + start, one.right + start, own, own[4], one.keeps_sums);
  for (int i = 0; i < kSums; ++i) one.out[threadIdx.x * kSums + i] = sums[i];
}

// Random words are `(bits & mask) | ones`.
struct Pattern {
  uint32_t mask, ones;
};
struct Type {
  Pattern factors, sums;
  bool has_pairs = false;  // its sparsity is one in two
};

constexpr Pattern kFloats{0x80F00000, 0x41000000};
constexpr Pattern kHalves{0x86008600, 0x38003800};
const Type kHalf{kHalves, kFloats}, kHalfToHalf{kHalves, kHalves},
    kBrain{{0x80E080E0, 0x3F003F00}, kFloats}, kTf32{{0x80F01FFF, 0x3F000000}, kFloats, true},
    kByteFloat{{0x84848484, 0x38383838}, kFloats},
    kByteFloatToHalf{{0x84848484, 0x38383838}, kHalves}, kInteger{{~0U, 0}, {~0U, 0}},
    kLargeInteger{{~0U, 0}, {0x3FFFF, 0x7FFC0000}};

uint64_t descriptor(uint64_t start, uint64_t leading, uint64_t stride, uint64_t swizzle,
                    uint64_t first_line = 0) {
  return start >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | first_line << 49 | swizzle << 62;
}

template <class Product>
void run(const Type& type, const char* name, Product product) {
  constexpr int kThreads = 256;
  static Random random;
  static uint32_t* shared = shared_array<uint32_t>(kSharedBytes / 4);
  static uint32_t* registers = shared_array<uint32_t>(kThreads * (5 + kSums));
  static uint32_t* out = shared_array<uint32_t>(kThreads * kSums);
  const auto draw = [](Pattern pattern) -> uint32_t {
    return (random.next() & pattern.mask) | pattern.ones;
  };
  for (int i = 0; i < kSharedBytes / 4; ++i) shared[i] = draw(type.factors);
  for (int i = 0; i < kThreads * (5 + kSums); ++i)
    registers[i] = draw(i % (5 + kSums) < 4 ? type.factors : type.sums);
  for (int thread = 0; thread < kThreads; ++thread) {
    uint32_t& metadata = registers[thread * (5 + kSums) + 4];
    for (int i = 0; i < 8; ++i)
      metadata = metadata << 4 | "\x4\xE\x8\x9\xC\xD"[random.next() % (type.has_pairs ? 2 : 6)];
  }
  const std::pair<uint64_t, uint64_t> layouts[] = {
      {descriptor(0, 128, 512, 0), descriptor(8208, 1024, 128, 0)},
      {descriptor(64, 4096, 1024, 1), descriptor(16384 + 32, 4096, 1024, 1)},
      {descriptor(0, 4096, 512, 2), descriptor(16384, 2048, 512, 2)},
      {descriptor(0, 2048, 256, 3), descriptor(16384, 2048, 512, 3)},
      {descriptor(384, 4096, 1024, 1, 3), descriptor(16384 + 128, 2048, 512, 2, 1)}};
  int number = 0;
  for (const auto& [left, right] : layouts) {
    multiply<<<1, kThreads, kSharedBytes>>>(Case{shared, registers, left, right, number != 2, out},
                                            product);
    finish();
    show_digest(name + (" layout " + std::to_string(number++)), out, kThreads * kSums);
  }
}

int main() {
  PRODUCT(kHalf, DENSE ".m64n24k16.f32.f16.f16", LEFT ", %13, p, 1, 1, 0, 0");
  PRODUCT(kHalf, DENSE ".m64n24k16.f32.f16.f16", LEFT ", %13, p, -1, 1, 1, 1");
  PRODUCT(kHalfToHalf, DENSE ".m64n48k16.f16.f16.f16", IN_REGISTERS ", %13, p, 1, -1, 1");
  PRODUCT(kBrain, DENSE ".m64n24k16.f32.bf16.bf16", IN_REGISTERS ", %13, p, -1, -1, 0");
  PRODUCT(kTf32, DENSE ".m64n24k8.f32.tf32.tf32", LEFT ", %13, p, 1, -1");
  PRODUCT(kTf32, DENSE ".m64n24k8.f32.tf32.tf32", IN_REGISTERS ", %13, p, 1, 1");
  PRODUCT(kByteFloat, DENSE ".m64n24k32.f32.e4m3.e5m2", LEFT ", %13, p, -1, 1");
  PRODUCT(kByteFloatToHalf, DENSE ".m64n48k32.f16.e5m2.e4m3", IN_REGISTERS ", %13, p, 1, 1");
  PRODUCT(kInteger, DENSE ".m64n24k32.s32.s8.u8", LEFT ", %13, p");
  PRODUCT(kLargeInteger, DENSE ".m64n24k32.satfinite.s32.u8.s8", IN_REGISTERS ", %13, p");
  PRODUCT(kInteger, DENSE ".m64n24k256.s32.b1.b1.and.popc", LEFT ", %13, p");
  PRODUCT(kHalf, SPARSE ".m64n24k32.f32.f16.f16", LEFT ", %13, %18, 1, p, 1, 1, 0, 0");
  PRODUCT(kBrain, SPARSE ".m64n24k32.f32.bf16.bf16", LEFT ", %13, %18, 0, p, 1, -1, 1, 1");
  PRODUCT(kHalfToHalf, SPARSE ".m64n48k32.f16.f16.f16", IN_REGISTERS ", %13, %18, 0, p, 1, 1, 0");
  PRODUCT(kTf32, SPARSE ".m64n24k16.f32.tf32.tf32", IN_REGISTERS ", %13, %18, 1, p, 1, 1");
  PRODUCT(kByteFloat, SPARSE ".m64n24k64.f32.e4m3.e4m3", LEFT ", %13, %18, 0, p, 1, 1");
  PRODUCT(kByteFloatToHalf, SPARSE ".m64n48k64.f16.e5m2.e5m2",
          IN_REGISTERS ", %13, %18, 0, p, 1, 1");
  PRODUCT(kInteger, SPARSE ".m64n24k64.s32.s8.s8", IN_REGISTERS ", %13, %18, 0, p");
}
