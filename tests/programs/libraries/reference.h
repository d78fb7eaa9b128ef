// What the tests of the libraries share: arrays of any type with a copy on the host, and chance.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <library_types.h>

#include <algorithm>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <utility>
#include <vector>

using Number = std::complex<double>;
using Type = cudaDataType;

inline std::mt19937 chance;
inline std::string present_case;
inline int failures = 0;

inline int between(int least, int most) { return least + chance() % (most - least + 1); }

template <class T>
T one_of(std::initializer_list<T> choices) {
  return choices.begin()[chance() % choices.size()];
}

inline bool expect(bool holds, const char* what) {
  if (!holds && ++failures <= 20) printf("FAIL %s: %s\n", present_case.c_str(), what);
  return holds;
}
inline bool expect_success(int status, const char* call) {
  return expect(status == 0, ("status " + std::to_string(status) + " of " + call).c_str());
}
#define OK(call) expect_success(call, #call)

template <class... Values>
void describe(const char* format, Values... values) {
  char text[400];
  snprintf(text, sizeof text, format, values...);
  present_case = text;
}

// Runs cases FIRST to FIRST + COUNT - 1, which the arguments give. Each has a seed of its own.
inline int run_cases(int argc, char** argv, void (*one_case)(int)) {
  const int first = argc > 2 ? atoi(argv[1]) : 0;
  const int count = argc > 2 ? atoi(argv[2]) : 10;
  for (int number = first; number < first + count; ++number) {
    chance.seed(number);
    one_case(number);
    if (!OK(cudaDeviceSynchronize())) break;
  }
  puts(failures == 0 ? "PASS" : "FAILED");
  return failures != 0;
}

inline int architecture() {
  int major = 0, minor = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0);
  return 10 * major + minor;
}

template <class Visit>
void with_type(Type type, Visit visit) {
  if (type == CUDA_R_16F) visit(half{});
  if (type == CUDA_R_16BF) visit(nv_bfloat16{});
  if (type == CUDA_R_32F || type == CUDA_C_32F) visit(float{});
  if (type == CUDA_R_64F || type == CUDA_C_64F) visit(double{});
  if (type == CUDA_R_8I) visit(int8_t{});
  if (type == CUDA_R_32I) visit(int{});
  if (type == CUDA_R_8F_E4M3) visit(__nv_fp8_e4m3{});
  if (type == CUDA_R_8F_E5M2) visit(__nv_fp8_e5m2{});
}

inline bool is_complex(Type type) { return type == CUDA_C_32F || type == CUDA_C_64F; }
inline bool is_integer(Type type) { return type == CUDA_R_8I || type == CUDA_R_32I; }

inline int bytes_of(Type type) {
  int bytes = 0;
  with_type(type, [&](auto part) { bytes = sizeof part * (is_complex(type) ? 2 : 1); });
  return bytes;
}

// A few units in the last place.
inline double tolerance_of(Type type) {
  return type == CUDA_R_8F_E5M2                     ? 0.13
         : type == CUDA_R_8F_E4M3                   ? 0.07
         : type == CUDA_R_16BF                      ? 0.008
         : type == CUDA_R_16F                       ? 0.002
         : type == CUDA_R_64F || type == CUDA_C_64F ? 1e-13
         : is_integer(type)                         ? 0
                                                    : 2e-5;
}

// Exact in every type, and so are sums of their products in single precision.
inline Number small_number(Type type) {
  const double unit = is_integer(type) ? 1 : 0.125;
  const double real = between(-8, 8) * unit;
  return {real, is_complex(type) ? between(-8, 8) * unit : 0};
}

// It starts `shift` elements into its allocation, so that it can be misaligned.
class Array {
 public:
  Array(Type type, size_t count, size_t shift = 0)
      : type(type), values(count), shift_(shift * bytes_of(type)) {
    for (Number& value : values) value = small_number(type);
    OK(cudaMalloc(&memory_, count * bytes_of(type) + shift_ + 1));
    upload();
  }
  Array(const Array&) = delete;
  ~Array() { cudaFree(memory_); }

  template <class T = void>
  T* at(size_t index = 0) const {
    return reinterpret_cast<T*>(memory_ + shift_ + index * bytes_of(type));
  }
  Number& operator[](size_t index) { return values[index]; }

  void upload() {
    OK(cudaMemcpy(at(), encoded(type, values).data(), values.size() * bytes_of(type),
                  cudaMemcpyHostToDevice));
  }

  static std::vector<char> encoded(Type type, const std::vector<Number>& numbers) {
    std::vector<char> bytes(numbers.size() * bytes_of(type));
    with_type(type, [&](auto part) {
      auto* out = reinterpret_cast<decltype(part)*>(bytes.data());
      for (const Number& number : numbers) {
        *out++ = decltype(part)(number.real());
        if (is_complex(type)) *out++ = decltype(part)(number.imag());
      }
    });
    return bytes;
  }

  std::vector<Number> download() const {
    std::vector<char> bytes(values.size() * bytes_of(type));
    OK(cudaMemcpy(bytes.data(), at(), bytes.size(), cudaMemcpyDeviceToHost));
    std::vector<Number> numbers(values.size());
    with_type(type, [&](auto part) {
      const auto* in = reinterpret_cast<const decltype(part)*>(bytes.data());
      const auto next = [&] {
        return sizeof part < 4 ? static_cast<float>(*in++) : static_cast<double>(*in++);
      };
      for (Number& number : numbers) {
        number.real(next());
        if (is_complex(type)) number.imag(next());
      }
    });
    return numbers;
  }

  // That the GPU's copy has come to what `values` now holds, also where nothing was to be written.
  void check(const char* name, double slack = 0) const {
    const std::vector<Number> found = download();
    for (size_t i = 0; i < values.size(); ++i) {
      if (std::abs(found[i] - values[i]) <=
          tolerance_of(type) * std::max(std::abs(values[i]), 1.0) + slack)
        continue;
      char text[200];
      snprintf(text, sizeof text, "%s[%zu] is %g%+gi, not %g%+gi", name, i, found[i].real(),
               found[i].imag(), values[i].real(), values[i].imag());
      expect(false, text);
      return;
    }
  }

  const Type type;
  std::vector<Number> values;

 private:
  size_t shift_;
  char* memory_ = nullptr;
};

// An alpha or a beta, for either pointer mode.
struct Factor {
  Factor(Type type, Number value)
      : value(value), on_host(Array::encoded(type, {value})), on_device(type, 1) {
    on_device[0] = value;
    on_device.upload();
  }

  template <class T = void>
  const T* at(bool is_on_device = false) const {
    return is_on_device ? on_device.at<T>() : reinterpret_cast<const T*>(on_host.data());
  }

  Number value;
  std::vector<char> on_host;
  Array on_device;
};
