// Random paths in double precision, tridiagonal systems in local memory, and a cipher.
#define WORKLOAD_NAME "numerics"
#include "../varied/elementwise.h"

BOTH double random_paths_at(int i, int steps) {
  double price = 1;
  for (int step = 0; step < steps; ++step) {
    const double radius = sqrt(-2 * log((scrambled(i * 64 + step) + 1.0) / 4294967297.0));
    price *= exp(0.01 * radius * cos(scrambled(i * 64 + step + 32) * 1.4629180792671596e-9));
  }
  return price;
}
ELEMENTWISE(random_paths)

BOTH float tridiagonal_at(int i, const float* sides, int count, int size) {
  float factors[128], values[128];
  float factor = 0, value = 0;
  for (int k = 0; k < size; ++k) {
    factors[k] = factor = 1 / (4 - factor);
    values[k] = value = (sides[k * count + i] - value) * factor;
  }
  for (int k = size - 2; k >= 0; --k) value = values[k] - factors[k] * value;
  return value;
}
ELEMENTWISE(tridiagonal)

BOTH uint32_t encipher_at(int i, int rounds) {
  uint32_t state[16];
  for (int k = 0; k < 16; ++k) state[k] = i * 16 + k;
  for (int round = 0; round < rounds; ++round) {
    for (int k = 0; k < 32; ++k) {
      const uint32_t sum = state[(k + 4) % 16] + state[(k + 9) % 16];
      state[k % 16] ^= sum << (7 + k % 11) | sum >> (25 - k % 11);
    }
  }
  return state[0] ^ state[9];
}
ELEMENTWISE(encipher)

int main() {
  Checker check;
  RUN(check, random_paths, 1 << 16, 128, 1e-9, 12);
  RUN(check, tridiagonal, 1 << 15, 128, 1e-4, Mirrored(Rng(14).reals(100 << 15, -1, 1)), 1 << 15,
      100);
  RUN(check, encipher, 1 << 17, 256, 0, 10);
  return check.report();
}
