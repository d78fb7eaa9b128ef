// A rotation, a small look-up, and one slow walk over a few rows.
#define WORKLOAD_NAME "images"
#include "../varied/elementwise.h"

constexpr int kSide = 1024;

BOTH float rotate_at(int i, const float* image) {
  const int column = i % kSide, row = i / kSide;
  const float x = 0.5f * column + 0.375f * row + 0.125f, y = 0.5f * row - 0.375f * column + 400.25f;
  const float across = x - floorf(x), down = y - floorf(y);
  const float* corner = image + static_cast<int>(y) * kSide + static_cast<int>(x);
  return (corner[0] * (1 - across) + corner[1] * across) * (1 - down) +
         (corner[kSide] * (1 - across) + corner[kSide + 1] * across) * down;
}
ELEMENTWISE(rotate)

BOTH float look_up_at(int i, const uint8_t* indices, const float* palette) {
  return palette[indices[i]];
}
ELEMENTWISE(look_up)

BOTH int dither_rows_at(int i, const float* image, int width) {
  float error = 0;
  int lit = 0;
  for (int x = 0; x < width; ++x) {
    error += image[i * width + x];
    if (error > 0.5f) error -= 1, ++lit;
  }
  return lit;
}
ELEMENTWISE(dither_rows)

int main() {
  Rng rng(15);
  const Mirrored image(rng.reals(kSide * kSide, 0, 1));
  Checker check;
  RUN(check, rotate, kSide * kSide, 256, 1e-4, image);
  RUN(check, look_up, 64 * 64, 256, 0, Mirrored(rng.integers<uint8_t>(64 * 64, 256)), image);
  RUN(check, dither_rows, 256, 64, 0, image, 4 * kSide);
  return check.report();
}
