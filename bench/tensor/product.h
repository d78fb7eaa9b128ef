// The operands and the check of C = A B, where C has m rows of n values.
#pragma once

#include "cases.h"

struct Shape {
  int m, n, k, batches = 1;
  // Whether neighbours along k are neighbours in memory.
  bool is_a_k_major = true, is_b_k_major = true;
};

template <class T>
struct Product : Shape {
  explicit Product(Shape shape) : Shape(shape) {}

  void check(Checker& checker) const {
    const auto wanted = [&](int index) {
      const int batch = index / (m * n), row = index / n % m, column = index % n;
      const T *left = &a.host[batch * m * k], *right = &b.host[batch * n * k];
      double sum = 0;
      for (int i = 0; i < k; ++i) {
        sum += float(left[is_a_k_major ? row * k + i : i * m + row]) *
               float(right[is_b_k_major ? column * k + i : i * n + column]);
      }
      return sum;
    };
    // tf32 rounds each operand, so its error grows with the length of the sum.
    check_sample(checker, c, wanted, sizeof(T) == 4 ? 1e-3 * std::sqrt(k) : kTolerance);
  }

  Mirrored<T> a = random_array<T>(batches * m * k, 1), b = random_array<T>(batches * n * k, 2);
  DeviceBuffer<T> c{size_t(batches) * m * n};
};
