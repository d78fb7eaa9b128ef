// The operations of level 1 that change vectors.
//
// Types: X, Arithmetic, and First and Second of the scalars. Constants: kUpdate.
#include "blas/arguments.h"
#include "memory.cuh"

KERNEL(VectorArguments args) {
  constexpr auto kKind = static_cast<Update>(kUpdate);
  constexpr int kEach = 4;
  wait_for_earlier_kernels();
  const auto scalar = [&](int i) {
    return convert<Arithmetic>(value_of<decltype(widened(First{})), First>(args.scalars[i]));
  };
  const Arithmetic one = convert<Arithmetic>(1);
  // The matrix that maps (x, y) to their new values.
  Arithmetic xx = scalar(0), xy{}, yx = xx, yy = one;
  if (kKind == Update::kRotate) {
    xy = convert<Arithmetic>(value_of<decltype(widened(Second{})), Second>(args.scalars[1]));
    yx = Arithmetic{} - conjugate(xy);
    yy = xx;
  } else if (kKind == Update::kRotateModified) {
    // A flag says which elements are given.
    const Arithmetic flag = xx;
    if (is_zero(flag + one + one)) return;
    xx = is_zero(flag) ? one : scalar(1);
    yx = is_zero(flag - one) ? flag - one - one : scalar(2);
    xy = is_zero(flag - one) ? one : scalar(3);
    yy = is_zero(flag) ? one : scalar(4);
  }
  if (kKind == Update::kAxpy && is_zero(yx)) return;

  const Index first = Index{blockIdx.x} * kThreads * kEach + threadIdx.x;
  const auto x_at = [&](int i) {
    return static_cast<X*>(args.x) + (first + i * kThreads) * args.x_step;
  };
  const auto y_at = [&](int i) {
    return static_cast<X*>(args.y) + (first + i * kThreads) * args.y_step;
  };
  X xs[kEach];
  X ys[kEach];
#pragma unroll
  for (int i = 0; i < kEach && first + i * kThreads < args.length; ++i) {
    xs[i] = *x_at(i);
    if (kKind != Update::kScale && kKind != Update::kCopy) ys[i] = *y_at(i);
  }
#pragma unroll
  for (int i = 0; i < kEach && first + i * kThreads < args.length; ++i) {
    const auto x = convert<Arithmetic>(xs[i]);
    const auto y = convert<Arithmetic>(ys[i]);
    if (kKind == Update::kAxpy) *y_at(i) = convert<X>(multiply_add(yx, x, y));
    if (kKind == Update::kScale) *x_at(i) = convert<X>(xx * x);
    if (kKind == Update::kSwap) *x_at(i) = ys[i];
    if (kKind == Update::kSwap || kKind == Update::kCopy) *y_at(i) = xs[i];
    if (kKind == Update::kRotate || kKind == Update::kRotateModified) {
      *x_at(i) = convert<X>(xx * x + xy * y);
      *y_at(i) = convert<X>(yx * x + yy * y);
    }
  }
}
