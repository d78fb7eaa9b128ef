// CUDA's mathematical functions and the `.approx` forms, against their documented bounds.
#include <cmath>

#include "../support.h"

constexpr int kCount = 2048;

template <class T, class F>
__global__ void apply(const T* in, T* out, F function) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = function(in[i]);
}

// The bound is relative to the larger of the true value and `floor`.
template <class T, class F>
void check(const char* name, F function, long double (*exact)(long double), double least,
           double most, double bound, double floor = 0) {
  T* in = shared_array<T>(kCount);
  T* out = shared_array<T>(kCount);
  for (int i = 0; i < kCount; ++i)
    in[i] = static_cast<T>(least + (most - least) * (i + 0.37) / kCount);
  apply<<<kCount / 256, 256>>>(in, out, function);
  finish();
  int outside = 0;
  for (int i = 0; i < kCount; ++i) {
    const long double want = exact(in[i]);
    outside += !(std::fabs(out[i] - want) <= bound * std::fmax(std::fabs(want), floor));
  }
  std::printf("%s: %d outside the bound\n", name, outside);
}

#define CHECK_FUNCTION(T, expression, exact, ...)                                                  \
  check<T>(                                                                                        \
      #expression, [] __device__(T x) { return expression; }, [](long double x) { return exact; }, \
      __VA_ARGS__)

__global__ void special_values(float* out) {
  const float values[] = {0.F, -0.F, INFINITY, -INFINITY, NAN};
  const float x = values[threadIdx.x];
  out += 8 * threadIdx.x;
  asm("ex2.approx.f32 %0, %1;" : "=f"(out[0]) : "f"(x));
  asm("lg2.approx.f32 %0, %1;" : "=f"(out[1]) : "f"(x));
  asm("rsqrt.approx.f32 %0, %1;" : "=f"(out[2]) : "f"(x));
  asm("sqrt.approx.f32 %0, %1;" : "=f"(out[3]) : "f"(x));
  asm("rcp.approx.f32 %0, %1;" : "=f"(out[4]) : "f"(x));
  asm("sin.approx.f32 %0, %1;" : "=f"(out[5]) : "f"(x));
  asm("cos.approx.f32 %0, %1;" : "=f"(out[6]) : "f"(x));
  asm("div.approx.f32 %0, 1.0, %1;" : "=f"(out[7]) : "f"(x));
}

int main() {
  constexpr double kSingle = 0x1p-23;
  constexpr double kDouble = 0x1p-52;
  CHECK_FUNCTION(float, exp2f(x), std::exp2(x), -140, 120, 2 * kSingle, 0x1p-126);
  CHECK_FUNCTION(float, __log2f(x), std::log2(x), 0.001, 50, 2 * kSingle, 1);
  CHECK_FUNCTION(float, __log2f(x), std::log2(x), 1e-44, 1e-38, 2 * kSingle);
  CHECK_FUNCTION(float, __sinf(x), std::sin(x), -3.14, 3.14, 0x1p-20, 1);
  CHECK_FUNCTION(float, __cosf(x), std::cos(x), -3.14, 3.14, 0x1p-20, 1);
  CHECK_FUNCTION(float, rsqrtf(x), 1 / std::sqrt(x), 0.001, 1000, 2 * kSingle);
  CHECK_FUNCTION(float, __fdividef(3, x), 3 / x, -10, 11, 2 * kSingle);
  CHECK_FUNCTION(float, expf(x), std::exp(x), -80, 80, 2 * kSingle);
  CHECK_FUNCTION(float, logf(x), std::log(x), 0.001, 1000, kSingle);
  CHECK_FUNCTION(float, sinf(x), std::sin(x), -1e6, 1e6, 2 * kSingle);
  CHECK_FUNCTION(float, tanhf(x), std::tanh(x), -10, 10, 2 * kSingle);
  CHECK_FUNCTION(float, powf(x, 2.5F), std::pow(x, 2.5L), 0.01, 100, 4 * kSingle);
  CHECK_FUNCTION(float, atan2f(x, 2), std::atan2(x, 2.L), -100, 100, 3 * kSingle);
  CHECK_FUNCTION(float, erff(x), std::erf(x), -4, 4, 2 * kSingle);
  CHECK_FUNCTION(double, exp(x), std::exp(x), -700, 700, kDouble);
  CHECK_FUNCTION(double, log(x), std::log(x), 0.001, 1e6, kDouble);
  CHECK_FUNCTION(double, cos(x), std::cos(x), -1e12, 1e12, 2 * kDouble);
  CHECK_FUNCTION(double, pow(x, 1.75), std::pow(x, 1.75L), 0.01, 1000, 2 * kDouble);
  CHECK_FUNCTION(double, rsqrt(x), 1 / std::sqrt(x), 0.001, 1000, kDouble);
  CHECK_FUNCTION(double, cbrt(x), std::cbrt(x), -1000, 1000, kDouble);
  CHECK_FUNCTION(double, asin(x), std::asin(x), -1, 1, 2 * kDouble);
  CHECK_FUNCTION(double, tgamma(x), std::tgamma(x), 0.1, 100, 10 * kDouble);

  float* out = shared_array<float>(40);
  special_values<<<1, 5>>>(out);
  finish();
  for (int i = 0; i < 40; ++i) std::printf("%g%c", out[i], i % 8 == 7 ? '\n' : ' ');
}
