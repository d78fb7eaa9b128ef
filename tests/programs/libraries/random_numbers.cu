// cuRAND's sequences, from generators on the GPU and on the host, across calls and offsets.
#include <curand.h>

#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

struct Generator {
  curandGenerator_t handle;
  bool is_on_host;

  // Bits and uniform numbers are the same everywhere, and shown by a digest. The others pass
  // through approximate functions, so a few of them are shown to three digits.
  template <class T, class Generate, class... Parameters>
  void show(const char* name, Generate generate, size_t count, Parameters... parameters) {
    std::vector<T> numbers(count);
    T* on_device;
    cudaMalloc(&on_device, count * sizeof(T));
    printf("  %s, status %d:", name,
           generate(handle, is_on_host ? numbers.data() : on_device, count, parameters...));
    if (!is_on_host)
      cudaMemcpy(numbers.data(), on_device, count * sizeof(T), cudaMemcpyDeviceToHost);
    cudaFree(on_device);
    unsigned long long digest = 0;
    for (const T& number : numbers) {
      unsigned long long bits = 0;
      memcpy(&bits, &number, sizeof number);
      digest = (digest ^ bits) * 0x100000001b3 + (digest >> 40);
    }
    if (sizeof...(parameters) == 0) return void(printf(" %016llx\n", digest));
    for (const size_t i : {size_t{0}, size_t{1}, count / 2, count - 1})
      printf(" %.3g", double(numbers[i]));
    puts("");
  }
};

int main() {
  for (const curandRngType_t type : {CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_PHILOX4_32_10}) {
    for (const bool is_on_host : {false, true}) {
      printf("type %d on the %s\n", type, is_on_host ? "host" : "GPU");
      Generator g{nullptr, is_on_host};
      (is_on_host ? curandCreateGeneratorHost : curandCreateGenerator)(&g.handle, type);
      g.show<unsigned>("unseeded", curandGenerate, 5);
      curandSetPseudoRandomGeneratorSeed(g.handle, 0x123456789abcdef);
      g.show<unsigned>("bits", curandGenerate, 270001);
      g.show<float>("uniform", curandGenerateUniform, 5001);
      g.show<double>("uniform doubles", curandGenerateUniformDouble, 9000);
      g.show<float>("normal", curandGenerateNormal, 9002, 1.F, 2.F);
      g.show<double>("normal doubles", curandGenerateNormalDouble, 9002, 1., 2.);
      g.show<float>("log-normal", curandGenerateLogNormal, 10, 0.F, 0.5F);
      g.show<double>("log-normal doubles", curandGenerateLogNormalDouble, 10, 0., 0.5);
      g.show<unsigned>("bits after those", curandGenerate, 9000);
      curandSetGeneratorOffset(g.handle, 10000000007);
      g.show<unsigned>("bits from an offset", curandGenerate, 5000);
      curandSetPseudoRandomGeneratorSeed(g.handle, 1);
      g.show<float>("seeded again", curandGenerateUniform, 5000);
      curandSetGeneratorOffset(g.handle, 20003);
      g.show<double>("doubles from an offset", curandGenerateUniformDouble, 5000);
      curandSetGeneratorOffset(g.handle, 20003);
      g.show<float>("normal from an offset", curandGenerateNormal, 5000, 0.F, 1.F);
      curandSetGeneratorOffset(g.handle, 20003);
      g.show<double>("normal doubles from an offset", curandGenerateNormalDouble, 5000, 0., 1.);
      curandDestroyGenerator(g.handle);
    }
  }
}
