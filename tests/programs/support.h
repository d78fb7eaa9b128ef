// Support for the test programs. They run unchanged on a real GPU, whose output is in ../expected.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#define CHECK(call)                                                     \
  do {                                                                  \
    if (const cudaError_t status = (call); status != cudaSuccess) {     \
      std::printf("line %d: %s\n", __LINE__, cudaGetErrorName(status)); \
      std::exit(1);                                                     \
    }                                                                   \
  } while (0)

#define SHOW(call) std::printf("%s: %s\n", #call, cudaGetErrorName(call))

inline void finish() {
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
}

class Random {
 public:
  uint64_t next() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    return bits ^ bits >> 29;
  }

 private:
  uint64_t state_ = 0;
};

// Zeroed, and visible to both sides.
template <class T>
T* shared_array(size_t count) {
  T* data = nullptr;
  CHECK(cudaMallocManaged(&data, count * sizeof(T)));
  std::memset(static_cast<void*>(data), 0, count * sizeof(T));
  return data;
}

// Prints a digest, and with DUMP set in the environment appends the bytes to that file.
template <class T>
void show_digest(const std::string& name, const T* values, size_t count) {
  uint32_t digest = 2166136261;
  const auto* bytes = reinterpret_cast<const unsigned char*>(values);
  for (size_t i = 0; i < count * sizeof(T); ++i) digest = (digest ^ bytes[i]) * 16777619;
  std::printf("%08x %s\n", digest, name.c_str());
  if (const char* path = std::getenv("DUMP")) {
    std::FILE* file = std::fopen(path, "ab");
    std::fwrite(values, sizeof(T), count, file);
    std::fclose(file);
  }
}
