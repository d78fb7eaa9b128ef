// Makes a Givens rotation, or a modified one (Lawson, Hanson, Kincaid and Krogh, 1979), in one
// thread.
//
// Types: X, Real. Constants: kIsModified.
#include "blas/arguments.h"
#include "memory.cuh"

template <class T>
void make_rotation(T& a, T& b, T& c, T& s) {
  const bool a_is_larger = fabs(a) > fabs(b);
  const T r = copysign(hypot(a, b), a_is_larger ? a : b);
  c = r == 0 ? 1 : a / r;
  s = r == 0 ? 0 : b / r;
  a = r;
  // One number from which both c and s can be found again.
  b = r == 0 ? 0 : a_is_larger ? s : c == 0 ? 1 : 1 / c;
}

template <class T>
void make_rotation(Complex<T>& a, Complex<T>& b, T& c, Complex<T>& s) {
  const T size = hypot(a.real, a.imaginary);
  const T norm = hypot(size, hypot(b.real, b.imaginary));
  const Complex<T> phase = 1 / size * a;
  c = size == 0 ? 0 : size / norm;
  s = size == 0 ? Complex<T>{1, 0} : 1 / norm * (phase * conjugate(b));
  a = size == 0 ? b : norm * phase;
}

// `out` is a flag, and then the matrix by columns. What the flag implies is not written.
inline void make_modified_rotation(Real& d1, Real& d2, Real& x, Real y, Real* out) {
  constexpr Real kGamma = 4096;
  if (d1 >= 0 && d2 * y == 0) {
    out[0] = -2;
    return;
  }
  const Real first = d1 * x * x;
  const Real second = d2 * y * y;
  Real flag = fabs(first) > fabs(second) ? 0 : 1;
  Real h[4] = {1, -1, 1, 1};
  if (flag == 0) {
    h[1] = -y / x;
    h[2] = d2 * y / (d1 * x);
  } else {
    h[0] = d1 * x / (d2 * y);
    h[3] = x / y;
  }
  const Real u = h[0] * h[3] - h[1] * h[2];
  if (d1 < 0 || u <= 0 || (flag == 1 && second < 0)) {
    flag = -1;
    d1 = d2 = x = h[0] = h[1] = h[2] = h[3] = 0;
  } else {
    const Real new_d1 = (flag == 0 ? d1 : d2) / u;
    d2 = (flag == 0 ? d2 : d1) / u;
    d1 = new_d1;
    x = (flag == 0 ? x : y) * u;
  }
  // The weights are kept within a range, at the cost of the matrix's simple form.
  for (int row = 0; row < 2; ++row) {
    Real& weight = row == 0 ? d1 : d2;
    while (weight != 0 && isfinite(weight) &&
           (fabs(weight) <= 1 / (kGamma * kGamma) || fabs(weight) >= kGamma * kGamma)) {
      const Real factor = fabs(weight) < 1 ? 1 / kGamma : kGamma;
      flag = -1;
      weight /= factor * factor;
      h[row] *= factor;
      h[row + 2] *= factor;
      if (row == 0) x *= factor;
    }
  }
  out[0] = flag;
  for (int i = 0; i < 4; ++i) {
    if (flag == -1 || (flag == 1) == (i % 3 == 0)) out[1 + i] = h[i];
  }
}

KERNEL(RotationArguments args) {
  wait_for_earlier_kernels();
  const auto real = [&](int i) -> Real& { return *static_cast<Real*>(args.operands[i]); };
  const auto x = [&](int i) -> X& { return *static_cast<X*>(args.operands[i]); };
  if (kIsModified) return make_modified_rotation(real(0), real(1), real(2), real(3), &real(4));
  make_rotation(x(0), x(1), real(2), x(3));
}
