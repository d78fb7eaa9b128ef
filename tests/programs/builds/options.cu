// What the options for ptxas change: a product and a sum in PTX, and loads that read one word
// twice.
#include <cstdio>

__global__ void compute(float* values) {
  float result;
  asm("{ .reg .f32 t; mul.f32 t, %1, %1; add.f32 %0, t, %2; }"
      : "=f"(result)
      : "f"(values[0]), "f"(values[1]));
  values[2] = result + values[static_cast<int>(result) + 3];
}

int main() {
  float* values;
  cudaMallocManaged(&values, 4 * sizeof *values);
  values[0] = 1 + 0x1p-15F;
  values[1] = -1 - 0x1p-14F;
  values[3] = 0;
  compute<<<1, 1>>>(values);
  cudaDeviceSynchronize();
  std::puts(values[2] == 0 ? "rounded twice" : "fused");
}
