// Multiplies two matrices of SIZE by SIZE: by a plain kernel, by wmma in each type, and by cuBLAS.
#define WORKLOAD_NAME "multiply"
#include <cublas_v2.h>
#include <mma.h>

#include "way.h"

namespace wmma = nvcuda::wmma;

__global__ void plain(const float* a, const float* b, float* c, int n) {
  __shared__ float left[16][16], right[16][16];
  const int x = threadIdx.x, y = threadIdx.y;
  const int column = 16 * blockIdx.x + x, row = 16 * blockIdx.y + y;
  float sum = 0;
  for (int k = 0; k < n; k += 16) {
    left[y][x] = a[row * n + k + x];
    right[y][x] = b[(k + y) * n + column];
    __syncthreads();
    for (int i = 0; i < 16; ++i) sum += left[y][i] * right[i][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

// Each warp has two by two tiles of kSide by kSide.
template <class Factor, class Stored, class Sum, int kSide, int kDepth>
__global__ void tiled(const Stored* a, const Stored* b, Sum* c, int n) {
  wmma::fragment<wmma::matrix_a, kSide, kSide, kDepth, Factor, wmma::row_major> left[2];
  wmma::fragment<wmma::matrix_b, kSide, kSide, kDepth, Factor, wmma::row_major> right[2];
  wmma::fragment<wmma::accumulator, kSide, kSide, kDepth, Sum> sums[4];
  const int column = 2 * kSide * blockIdx.x, row = 2 * kSide * (4 * blockIdx.y + threadIdx.y);
  for (auto& sum : sums) wmma::fill_fragment(sum, 0);
  for (int k = 0; k < n; k += kDepth) {
    for (int i = 0; i < 2; ++i) {
      wmma::load_matrix_sync(left[i], a + (row + i * kSide) * n + k, n);
      wmma::load_matrix_sync(right[i], b + k * n + column + i * kSide, n);
    }
    for (int i = 0; i < 4; ++i) wmma::mma_sync(sums[i], left[i / 2], right[i % 2], sums[i]);
  }
  for (int i = 0; i < 4; ++i) {
    wmma::store_matrix_sync(c + (row + i / 2 * kSide) * n + column + i % 2 * kSide, sums[i], n,
                            wmma::mem_row_major);
  }
}

// Each row of A holds its number modulo 5, and B is all 2.
template <class Stored, class Sum, class Multiply>
bool multiplies(int n, Multiply multiply) {
  std::vector<Stored> rows;
  std::vector<Sum> sums;
  for (int row = 0; row < n; ++row) {
    rows.insert(rows.end(), n, Stored(float(row % 5)));
    sums.insert(sums.end(), n, 2 * n * (row % 5));
  }
  const DeviceBuffer<Stored> a(rows), b(std::vector<Stored>(rows.size(), Stored(2.0F)));
  const DeviceBuffer<Sum> c(sums.size());
  multiply(a.ptr, b.ptr, c.ptr);
  return c.download() == sums;
}

bool by_plain_kernel(int n) {
  return multiplies<float, float>(n, [n](float* a, float* b, float* c) {
    plain<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(a, b, c, n);
  });
}

template <class Factor, class Stored, class Sum, int kSide, int kDepth>
bool by_wmma(int n) {
  return multiplies<Stored, Sum>(n, [n](Stored* a, Stored* b, Sum* c) {
    tiled<Factor, Stored, Sum, kSide, kDepth>
        <<<dim3(n / (2 * kSide), n / (8 * kSide)), dim3(32, 4)>>>(a, b, c, n);
  });
}

template <class Stored, class Sum, cudaDataType kStored, cudaDataType kSum>
bool by_cublas(int n) {
  return multiplies<Stored, Sum>(n, [n](Stored* a, Stored* b, Sum* c) {
    cublasHandle_t blas = nullptr;
    cublasCreate(&blas);
    const Sum one = 1, zero = 0;
    cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, kStored, n, a, kStored, n, &zero,
                 c, kSum, n, kSum == CUDA_R_64F ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                 CUBLAS_GEMM_DEFAULT);
  });
}

int main(int argc, char** argv) {
  return run_way(argc, argv,
                 {{"plain", by_plain_kernel},
                  {"wmma-f16", by_wmma<half, half, float, 16, 16>},
                  {"wmma-s8", by_wmma<signed char, signed char, int, 16, 16>},
                  {"wmma-tf32", by_wmma<wmma::precision::tf32, float, float, 16, 8>},
                  {"wmma-f64", by_wmma<double, double, double, 8, 4>},
                  {"cublas-f16", by_cublas<half, float, CUDA_R_16F, CUDA_R_32F>},
                  {"cublas-f32", by_cublas<float, float, CUDA_R_32F, CUDA_R_32F>},
                  {"cublas-f64", by_cublas<double, double, CUDA_R_64F, CUDA_R_64F>}});
}
