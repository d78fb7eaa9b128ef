// The operations of level 1 that give one number. Several blocks leave partial results, and then a
// launch of one block combines those.
//
// Types: X, Arithmetic, Real, Result. Constants: kReduction, kResultBytes (of an index).
#include "blas/arguments.h"
#include "block_reduce.cuh"

constexpr auto kKind = static_cast<Reduction>(kReduction);

// As BLAS has it: not the modulus of a complex number, but the sum of its parts'.
template <class T>
Real magnitude(T value) {
  if constexpr (kIsComplex<T>) {
    return fabs(value.real) + fabs(value.imaginary);
  } else {
    return fabs(value);
  }
}

template <class T>
struct Total {
  T sum;

  static Total of(Arithmetic x, Arithmetic y, Index /*index*/) {
    if constexpr (kKind == Reduction::kAbsoluteSum && !kIsComplex<T>) {
      return {magnitude(x)};
    } else {
      return {conjugate<kKind == Reduction::kConjugatedDot>(x) * y};
    }
  }
  Total operator+(const Total& other) const { return {sum + other.sum}; }
  void write(void* result) const { *static_cast<Result*>(result) = convert<Result>(sum); }
};

// Squares of large and of small numbers are summed apart and scaled, so that none is lost (Blue,
// 1978).
template <class T>
struct Norm {
  static constexpr T kEdge = sizeof(T) == 4 ? 0x1p40 : 0x1p400;
  static constexpr T kScale = sizeof(T) == 4 ? 0x1p90 : 0x1p600;

  T small;
  T medium;
  T large;

  template <class U>
  static Norm of(U x, U /*y*/, Index index) {
    if constexpr (kIsComplex<U>) {
      return of(x.real, x.real, index) + of(x.imaginary, x.real, index);
    } else if (fabs(x) > kEdge) {
      return {0, 0, x / kScale * (x / kScale)};
    } else {
      return fabs(x) < 1 / kEdge ? Norm{x * kScale * (x * kScale), 0, 0} : Norm{0, x * x, 0};
    }
  }
  Norm operator+(const Norm& other) const {
    return {small + other.small, medium + other.medium, large + other.large};
  }
  void write(void* result) const {
    *static_cast<Result*>(result) =
        convert<Result>(large != 0    ? sqrt(large + medium / kScale / kScale) * kScale
                        : medium != 0 ? sqrt(medium + small / kScale / kScale)
                                      : sqrt(small) / kScale);
  }
};

template <class T>
struct Extreme {
  Index number;  // from 1, or 0 for none
  T size;

  static Extreme of(Arithmetic x, Arithmetic /*y*/, Index index) {
    return {index + 1, magnitude(x)};
  }
  Extreme operator+(const Extreme& other) const {
    const bool is_beaten = kKind == Reduction::kLargest ? other.size > size : other.size < size;
    const bool is_later = other.size == size && other.number < number;
    return number == 0 || (other.number != 0 && (is_beaten || is_later)) ? other : *this;
  }
  void write(void* result) const {
    if (kResultBytes == 8) *static_cast<Index*>(result) = number;
    if (kResultBytes == 4) *static_cast<int*>(result) = number;
  }
};

template <Reduction kWhich>
auto empty_state() {
  if constexpr (kWhich == Reduction::kNorm) {
    return Norm<Real>{};
  } else if constexpr (kWhich == Reduction::kAbsoluteSum) {
    return Total<Real>{};
  } else if constexpr (kWhich >= Reduction::kLargest) {
    return Extreme<Real>{};
  } else {
    return Total<Arithmetic>{};
  }
}

KERNEL(VectorArguments args) {
  auto state = empty_state<kKind>();
  using State = decltype(state);
  State* const partials = static_cast<State*>(args.partials);
  wait_for_earlier_kernels();
  let_next_kernel_start();
#pragma unroll 4
  for (Index i = blockIdx.x * kThreads + threadIdx.x; i < args.length; i += gridDim.x * kThreads) {
    const auto x = convert<Arithmetic>(static_cast<const X*>(args.x)[i * args.x_step]);
    const auto y = kKind <= Reduction::kConjugatedDot
                       ? convert<Arithmetic>(static_cast<const X*>(args.y)[i * args.y_step])
                       : x;
    state = state + State::of(x, y, i);
  }
  for (int i = threadIdx.x; i < args.partial_count; i += kThreads) state = state + partials[i];
  state = reduce_block(state, [](const State& a, const State& b) { return a + b; });
  if (threadIdx.x != 0) return;
  if (gridDim.x == 1) return state.write(args.result);
  partials[blockIdx.x] = state;
}
