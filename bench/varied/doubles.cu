// Double precision: division, a 3D stencil, and a chain of multiply-adds.
#define WORKLOAD_NAME "doubles"
#include "elementwise.h"

BOTH double lennard_jones_at(int i, const double* places, int count, int neighbours) {
  double energy = 0;
  for (int k = 1; k <= neighbours; ++k) {
    const int j = (i + k * 33) % count;
    double square = 0.5;
    for (int axis = 0; axis < 3; ++axis) {
      const double gap = places[axis * count + i] - places[axis * count + j];
      square += gap * gap;
    }
    const double sixth = 1 / (square * square * square);
    energy += sixth * (sixth - 1);
  }
  return energy;
}
ELEMENTWISE(lennard_jones)

BOTH double jacobi_3d_at(int i, const double* cells, int side) {
  const int x = i % side, y = i / side % side, z = i / side / side;
  if (x % (side - 1) == 0 || y % (side - 1) == 0 || z % (side - 1) == 0) return cells[i];
  return (cells[i - 1] + cells[i + 1] + cells[i - side] + cells[i + side] + cells[i - side * side] +
          cells[i + side * side]) *
         (1.0 / 6);
}
ELEMENTWISE(jacobi_3d)

BOTH double horner_at(int i, const double* coefficients, int degree) {
  const double x = i * 1e-6;
  double value = 0;
  for (int k = 0; k < degree; ++k) value = value * x + coefficients[k];
  return value;
}
ELEMENTWISE(horner)

int main() {
  Rng rng(4);
  Checker check;
  RUN(check, lennard_jones, 1 << 16, 128, 1e-9, Mirrored(rng.reals<double>(3 << 16, 0, 3)), 1 << 16,
      32);
  RUN(check, jacobi_3d, 1 << 20, 256, 1e-9, Mirrored(rng.reals<double>(104 * 104 * 104, 0, 1)),
      104);
  RUN(check, horner, 1 << 18, 256, 1e-9, Mirrored(rng.reals<double>(200, -1, 1)), 200);
  return check.report();
}
