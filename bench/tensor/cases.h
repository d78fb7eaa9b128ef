// A program here is a list of cases. Each third one is set aside.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <functional>
#include <string>

#include "../varied/elementwise.h"

using Case = std::function<void(Checker&)>;

// Of a result in half precision.
constexpr double kTolerance = 0.02;

template <class T>
Mirrored<T> random_array(size_t count, uint64_t seed) {
  return Mirrored<T>(Rng(seed).reals<T>(count, -1, 1));
}

// Compares some hundred of the values in `result` with `wanted(index)`.
template <class T, class Wanted>
void check_sample(Checker& check, const DeviceBuffer<T>& result, Wanted wanted,
                  double tolerance = kTolerance) {
  finish_kernels();
  const std::vector<T> values = result.download();
  Rng rng(1);
  for (int sample = 0; sample < 200; ++sample) {
    const int index = rng.below(values.size());
    check.close(index, float(values[index]), wanted(index), tolerance);
  }
}

// Runs the cases that are not set aside, or with the argument `set-aside` those that are. A number
// chooses one of the former, from 0.
inline int run_cases(int argc, char** argv, const std::vector<Case>& cases) {
  const std::string choice = argc > 1 ? argv[1] : "";
  Checker check;
  int chosen = 0;
  for (size_t i = 0; i < cases.size(); ++i) {
    const bool is_chosen =
        i % 3 == 2 ? choice == "set-aside" : choice.empty() || choice == std::to_string(i - i / 3);
    if (is_chosen) cases[i](check), ++chosen;
  }
  if (chosen > 0) return check.report();
  printf("%s: FAIL usage: %s [set-aside | CASE]\n", WORKLOAD_NAME, argv[0]);
  return 1;
}
