// Prints the wall time of three OpenCL kernels in seconds, and a sum of each one's results.
#include <chrono>
#include <numeric>

#include "../tests/programs/opencl/host.h"

namespace {

constexpr const char* kSource = R"(
kernel void saxpy(global const float* x, global float* y, int n) {
  size_t i = get_global_id(1) * n + get_global_id(0);
  y[i] += 2 * x[i];
}

kernel void product(global const float* a, global float* c, int n) {
  local float left[16][16], right[16][16];
  int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int tile = 0; tile < n; tile += 16) {
    left[y][x] = a[row * n + tile + x];
    right[y][x] = a[(tile + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}

kernel void collatz(global const float* unused, global float* steps, int n) {
  uint i = get_global_id(1) * n + get_global_id(0), count = 0;
  for (uint value = i + 1; value != 1; ++count) value = value % 2 == 0 ? value / 2 : 3 * value + 1;
  steps[i] = count;
})";

void measure(Host& cl, const char* name, size_t side) {
  cl_mem out = cl.buffer(std::vector<float>(side * side));
  cl_kernel kernel =
      cl.kernel(name, cl.buffer(std::vector<float>(side * side, 1)), out, static_cast<int>(side));
  // The first launch may compile.
  std::chrono::duration<double> taken{};
  for (int launch = 0; launch < 2; ++launch) {
    const auto start = std::chrono::steady_clock::now();
    MUST(cl.launch(kernel, {side, side}, {16, 16}));
    MUST(clFinish(cl.queue));
    taken = std::chrono::steady_clock::now() - start;
  }
  const std::vector<float> results = cl.read<float>(out);
  std::printf("%s %.6f %.0f\n", name, taken.count(),
              std::accumulate(results.begin(), results.end(), 0.0));
}

}  // namespace

int main() {
  Host cl(CL_DEVICE_TYPE_ALL);
  cl.build(kSource);
  measure(cl, "saxpy", 768);
  measure(cl, "product", 128);
  measure(cl, "collatz", 128);
}
