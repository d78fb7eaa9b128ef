// wmma in every shape, type and layout, and mma. The inputs are small whole numbers, so every sum
// is exact.
#include <cuda_bf16.h>
#include <mma.h>

#include "../support.h"

using namespace nvcuda::wmma;

constexpr int kStride = 256;
constexpr int kElements = 32 * kStride;

// It also writes the accumulator as the lanes hold it, since programs do rely on that.
template <int M, int N, int K, class In, class Sum, class LayoutA, class LayoutB, class Stored>
__global__ void multiply(const Stored* a, const Stored* b, const Sum* c, Sum* d, layout_t layout) {
  fragment<matrix_a, M, N, K, In, LayoutA> left;
  fragment<matrix_b, M, N, K, In, LayoutB> right;
  fragment<accumulator, M, N, K, Sum> sum;
  load_matrix_sync(left, a, kStride);
  load_matrix_sync(right, b, kStride);
  load_matrix_sync(sum, c, kStride, layout);
  if constexpr (K == 128) {
    bmma_sync(sum, left, right, sum);
  } else {
    mma_sync(sum, left, right, sum);
  }
  store_matrix_sync(d, sum, kStride, layout);
  for (int i = 0; i < sum.num_elements; ++i) d[kElements + threadIdx.x * 8 + i] = sum.x[i];
}

template <class T>
T* numbers(Random& random) {
  T* values = shared_array<T>(kElements);
  for (int i = 0; i < kElements; ++i) values[i] = T(static_cast<int>(random.next() % 9) - 4);
  return values;
}

template <int M, int N, int K, class In, class Sum, class Stored, class LayoutA = row_major,
          class LayoutB = col_major>
void run(const std::string& name, layout_t layout = mem_row_major) {
  Random random;
  const Stored* a = numbers<Stored>(random);
  const Stored* b = numbers<Stored>(random);
  const Sum* c = numbers<Sum>(random);
  Sum* d = shared_array<Sum>(kElements + 256);
  multiply<M, N, K, In, Sum, LayoutA, LayoutB><<<1, 32>>>(a, b, c, d, layout);
  finish();
  show_digest(name + " m" + std::to_string(M) + "n" + std::to_string(N), d, kElements + 256);
}

template <int M, int N, int K, class In, class Sum, class Stored = In>
void run_layouts(const std::string& name) {
  run<M, N, K, In, Sum, Stored>(name + " row col");
  run<M, N, K, In, Sum, Stored, col_major, row_major>(name + " col row", mem_col_major);
}

template <class In, class Sum>
void run_shapes(const std::string& name) {
  run_layouts<16, 16, 16, In, Sum>(name);
  run_layouts<32, 8, 16, In, Sum>(name);
  run_layouts<8, 32, 16, In, Sum>(name);
}

// Tiles go from shared memory through a product and back.
__global__ void through_registers(const half* in, float* out) {
  __shared__ __align__(16) half tiles[64][8];
  for (int i = threadIdx.x; i < 512; i += 32) tiles[i / 8][i % 8] = in[i];
  __syncwarp();
  const unsigned row = __cvta_generic_to_shared(tiles[threadIdx.x]);
  out += 8 * threadIdx.x;
  asm volatile(
      "{.reg .b32 a<4>, b<2>, h<2>;"
      "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {a0, a1, a2, a3}, [%4];"
      "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {b0, b1}, [%4+512];"
      "movmatrix.sync.aligned.m8n8.trans.b16 a3, a3;"
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {a0,a1,a2,a3}, {b0,b1}, "
      "{0f3F800000,0f40000000,0f40400000,0f40800000};"
      "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {h0,h1}, {a0,a1}, {b1}, {a2,a3};"
      "stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%4], {h0, h1};}"
      : "=f"(out[0]), "=f"(out[1]), "=f"(out[2]), "=f"(out[3])
      : "r"(row)
      : "memory");
  __syncwarp();
  for (int i = 0; i < 4; ++i) out[4 + i] = tiles[threadIdx.x / 2][threadIdx.x % 2 * 4 + i];
}

__global__ void other_shapes(const int* in, int* out, double* wide) {
  in += 8 * threadIdx.x;
  out += 8 * threadIdx.x;
  wide += 4 * threadIdx.x;
#define PRODUCT(form, d)                                                             \
  asm volatile(form " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%4,%5,%9,0x7FFFFF00};" \
               : "=r"(d[0]), "=r"(d[1]), "=r"(d[2]), "=r"(d[3])                      \
               : "r"(in[0]), "r"(in[1]), "r"(in[2]), "r"(in[3]), "r"(in[4]), "r"(in[5]))
  PRODUCT("mma.sync.aligned.m16n8k32.row.col.satfinite.s32.u8.s8.s32", out);
  PRODUCT("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc", (out + 4));
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%4,%5,%6,%7};"
      : "=d"(wide[0]), "=d"(wide[1]), "=d"(wide[2]), "=d"(wide[3])
      : "d"(1. * in[0]), "d"(1. * in[1]), "d"(1. * in[2]), "d"(1. * in[3]), "d"(1. * in[4]),
        "d"(1. * in[5]));
}

void run_mma() {
  Random random;
  float* out = shared_array<float>(256);
  double* wide = shared_array<double>(128);
  through_registers<<<1, 32>>>(numbers<half>(random), out);
  finish();
  show_digest("ldmatrix, mma and stmatrix", out, 256);
  other_shapes<<<1, 32>>>(numbers<int>(random), reinterpret_cast<int*>(out), wide);
  finish();
  show_digest("mma on integers", out, 256);
  show_digest("mma on doubles", wide, 128);
}

int main() {
  run_mma();
  run_shapes<half, float>("f16 to f32");
  run_shapes<half, half>("f16 to f16");
  run_shapes<__nv_bfloat16, float>("bf16");
  run_shapes<signed char, int>("s8");
  run_shapes<unsigned char, int>("u8");
  run_layouts<16, 16, 8, precision::tf32, float, float>("tf32");
  run_layouts<8, 8, 4, double, double>("f64");
  run<8, 8, 32, experimental::precision::s4, int, signed char>("s4");
  run<8, 8, 32, experimental::precision::u4, int, signed char>("u4");
  run<8, 8, 128, experimental::precision::b1, int, signed char>("b1");
}
