// Lanes that go their own ways: loops of unequal length, a switch, and early exits.
#define WORKLOAD_NAME "divergence"
#include "elementwise.h"

BOTH int collatz_at(int i, int first) {
  int steps = 0;
  for (uint64_t n = first + i; n != 1; ++steps) n = n % 2 != 0 ? 3 * n + 1 : n / 2;
  return steps;
}
ELEMENTWISE(collatz)

BOTH uint32_t interpret_at(int i, const uint8_t* code, int length) {
  uint32_t a = i, b = 7;
  for (int at = 0; at < length; ++at) {
    switch (code[(i * 13 + at) % 4096]) {
      case 0:
        a = a * 33 + b;
        break;
      case 1:
        b = scrambled(a);
        break;
      case 2:
        a = a / (b % 97 + 1) + b;
        break;
      case 3:
        for (uint32_t k = b % 4; k != 0; --k) a ^= a << 5 | k;
        break;
      case 4:
        b = b * b + (a >> 3) * (a >> 9);
        break;
      default:
        at += a % 2;
    }
  }
  return a ^ b;
}
ELEMENTWISE(interpret)

// A ray from the origin, against spheres of radius one half.
BOTH float trace_rays_at(int i, const float* centres, int spheres) {
  float x = i % 512 / 256.0f - 1, y = i / 512 / 256.0f - 0.5f;
  const float z = 1 / sqrtf(x * x + y * y + 1);
  x *= z, y *= z;
  float light = 0;
  for (int s = 0; s < spheres && light < 1.5f; ++s) {
    const float cx = centres[3 * s], cy = centres[3 * s + 1], cz = centres[3 * s + 2] + 9;
    const float along = cx * x + cy * y + cz * z;
    const float depth = 0.25f - (cx * cx + cy * cy + cz * cz - along * along);
    if (depth > 0) light += depth * sqrtf(depth) * 40 / along;
  }
  return fminf(light, 1.5f);
}
ELEMENTWISE(trace_rays)

int main() {
  Rng rng(2);
  Checker check;
  RUN(check, collatz, 1 << 15, 128, 0, 1000000);
  RUN(check, interpret, 1 << 15, 256, 0, Mirrored(rng.integers<uint8_t>(4096, 6)), 48);
  RUN(check, trace_rays, 1 << 17, 256, 1e-2, Mirrored(rng.reals(3 * 64, -4, 4)), 64);
  return check.report();
}
