// Transforms kLines lines in shared memory, by Stockham's algorithm, which needs no reordering.
//
// Constants: kLength, kLines, kInIsAcross and kOutIsAcross (neighbouring lines are neighbours in
// memory), and those of lines.cuh. RADICES are the factors of the length.
#include "fft/lines.cuh"

// One spare element in each 16 keeps strides of powers of two out of one bank.
constexpr int kPitch = (kLength + kLength / 16) | 1;

inline Number& at(Number* buffer, u32 line, u32 place) {
  return buffer[line * kPitch + place + place / 16];
}

// exp(-2 pi i numerator / denominator), at compile time.
constexpr Number constant_root(int numerator, int denominator) {
  const f64 angle = -6.283185307179586477 *
                    (2 * numerator > denominator ? numerator - denominator : numerator) /
                    denominator;
  f64 parts[2] = {};
  f64 term = 1;
  for (int power = 0; power < 40; term *= angle / ++power)
    parts[power % 2] += power % 4 < 2 ? term : -term;
  if (4 * numerator % denominator != 0) return {Real(parts[0]), Real(parts[1])};
  return {Real(int(1.5 * parts[0])), Real(int(1.5 * parts[1]))};
}

template <int kRadix>
struct Roots {
  Number of[kRadix] = {};

  constexpr Roots() {
    for (int i = 0; i < kRadix; ++i) of[i] = constant_root(i, kRadix);
  }
};

// A whole transform in registers.
template <int kRadix>
void butterfly(Number (&values)[kRadix]) {
  constexpr Roots<kRadix> kRoots;
  if constexpr (kRadix % 2 == 0) {
    Number halves[2][kRadix / 2];
#pragma unroll
    for (int i = 0; i < kRadix; ++i) halves[i % 2][i / 2] = values[i];
    butterfly(halves[0]);
    butterfly(halves[1]);
#pragma unroll
    for (int i = 0; i < kRadix / 2; ++i) {
      const Number odd = i == 0            ? halves[1][i]
                         : 4 * i == kRadix ? Number{halves[1][i].imaginary, -halves[1][i].real}
                                           : kRoots.of[i] * halves[1][i];
      values[i] = halves[0][i] + odd;
      values[i + kRadix / 2] = halves[0][i] - odd;
    }
  } else {
    Number sums[kRadix];
#pragma unroll
    for (int k = 0; k < kRadix; ++k) {
      sums[k] = values[0];
#pragma unroll
      for (int i = 1; i < kRadix; ++i)
        sums[k] = k == 0 ? sums[k] + values[i]
                         : multiply_add(kRoots.of[i * k % kRadix], values[i], sums[k]);
    }
#pragma unroll
    for (int k = 0; k < kRadix; ++k) values[k] = sums[k];
  }
}

// Joins transforms of kDone elements, kRadix at a time. Returns where the final result is.
template <int kDone, int kRadix = 1, int... kRest>
Number* passes(Number* from, Number* to) {
  __syncthreads();
  if constexpr (kDone == kLength) {
    return from;
  } else {
    constexpr u32 kApart = kLength / kRadix;
#pragma unroll 1
    for (u32 index = threadIdx.x; index < kLines * kApart; index += kThreads) {
      const u32 line = index / kApart;
      const u32 first = index % kApart;
      const u32 inner = first % kDone;
      Number values[kRadix];
      Number twiddles[kRadix];
#pragma unroll
      for (int i = 0; i < kRadix; ++i) {
        values[i] = at(from, line, first + i * kApart);
        if (i == 0 || kDone == 1) continue;
        // Products of at most three exact roots keep the error small.
        twiddles[i] = (i & (i - 1)) == 0 ? root_of_unity(inner * i, kDone * kRadix)
                                         : twiddles[i & -i] * twiddles[i & (i - 1)];
        values[i] = twiddles[i] * values[i];
      }
      butterfly(values);
#pragma unroll
      for (int i = 0; i < kRadix; ++i)
        at(to, line, (first - inner) * kRadix + inner + i * kDone) = values[i];
    }
    return passes<kDone * kRadix, kRest...>(to, from);
  }
}

template <bool kIsAcross, class Visit>
void for_own_elements(const FourierArguments& args, Visit visit) {
#pragma unroll 4
  for (u32 index = threadIdx.x; index < kLines * kLength; index += kThreads) {
    const u32 own = kIsAcross ? index % kLines : index / kLength;
    const int line = blockIdx.x * kLines + own;
    if (line < args.lines) visit(own, line, kIsAcross ? index / kLines : index % kLength);
  }
}

KERNEL(FourierArguments args) {
  Number* const buffer = reinterpret_cast<Number*>(shared_memory);
  wait_for_earlier_kernels();
  for_own_elements<kInIsAcross>(args, [&](u32 own, int line, int place) {
    at(buffer, own, place) = read(args, line, place);
  });
  Number* const result = passes<1, RADICES>(buffer, buffer + kLines * kPitch);
  for_own_elements<kOutIsAcross>(args, [&](u32 own, int line, int place) {
    Number value = at(result, own, place);
    int rest = line;
    if (args.whole_length != 0)
      value =
          root_of_unity(Index{place} * divide(rest, args.line_axes.extents[0]), args.whole_length) *
          value;
    write(args, line, place, value);
  });
}
