// Each program here does one piece of work in several ways: PROGRAM WAY SIZE
#pragma once

#include <functional>
#include <map>
#include <string>

#include "../workloads/workload.h"

// It returns whether its result was right.
using Way = std::function<bool(int size)>;

inline int run_way(int argc, char** argv, const std::map<std::string, Way>& ways) {
  const bool passed = argc == 3 && ways.count(argv[1]) != 0 && ways.at(argv[1])(atoi(argv[2]));
  finish_kernels();
  printf("%s: %s\n", WORKLOAD_NAME, passed ? "PASS" : "FAIL");
  return passed ? 0 : 1;
}
