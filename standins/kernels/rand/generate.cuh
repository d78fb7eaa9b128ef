// Fills an array with random numbers.
//
// Types: Result. Constants: kDistribution, kIsPhilox.
#include "memory.cuh"
#include "rand/sequences.h"

KERNEL(RandomArguments args) {
  constexpr auto kKind = static_cast<Distribution>(kDistribution);
  const Index thread = Index{blockIdx.x} * kThreads + threadIdx.x;
  wait_for_earlier_kernels();
  if (kIsPhilox) return generate_philox<kKind, Result>(args, thread);
  generate_xorwow<kKind, Result>(args, thread);
}
