// From sums to the output. The sums pass through shared memory, so that each thread can write a
// vector along the output's fastest axis.
//
// Types: Sum, Scale, StoredScalar, C, D, Bias, Auxiliary. Constants: kAlongRows (that axis),
// kVector, kRowAxes, kReadsC, kHasBias, kBiasIsVector (along that axis), kActivation,
// kWritesAuxiliary, kHasFactors, kHasScales.
#pragma once

#include "gemm/arguments.h"
#include "memory.cuh"

// One piece of work.
struct Piece {
  int row_tile;
  int column_tile;
  int batch;
  int output;  // which counts the splits too
  int first_step;
  int steps;

  Piece(const GemmArguments& args, u32 index) {
    // Blocks that run together take a patch of tiles that is near to square, and so share most.
    constexpr u32 kBand = 16;
    const u32 tiles = args.row_tiles * args.column_tiles;
    output = index / tiles;
    index -= output * tiles;
    const u32 band = index / (kBand * args.column_tiles) * kBand;
    const u32 height = min(kBand, args.row_tiles - band);
    index -= band * args.column_tiles;
    column_tile = index / height;
    row_tile = band + index - column_tile * height;
    batch = u32(output) / args.splits;
    first_step = (output - batch * args.splits) * args.steps_per_split;
    steps = min(args.steps_per_split, args.steps - first_step);
  }
};

struct Gelu {
  // (1 + tanh(y)) / 2 is the logistic function of 2y.
  static f32 gate(f32 x) {
    return __fdividef(1, 1 + __expf(-2 * kGeluRoot * (x + kGeluCubic * x * x * x)));
  }
  static f32 of(f32 x) { return x * gate(x); }
  static f32 slope(f32 x) {
    const f32 open = gate(x);
    return open + 2 * kGeluRoot * x * open * (1 - open) * (1 + 3 * kGeluCubic * x * x);
  }
};

class Epilogue {
 public:
  Epilogue(const GemmArguments& args, int batch)
      : args_(args),
        out_(args.output),
        batch_(batch),
        d_(matrix_of<D>(out_.d, batch)),
        alpha_(value_of<Scale, StoredScalar>(out_.alpha)),
        beta_(value_of<Scale, StoredScalar>(out_.beta)) {
    if (!kHasScales) return;
    alpha_ = alpha_ * convert<Scale>(scale_at(out_.scales[0]) * scale_at(out_.scales[1]));
    beta_ = beta_ * convert<Scale>(scale_at(out_.c_scale));
  }

  // The place of the first of the sums. Nothing happens if it is outside the output.
  void write(int row, int column, const Vector<Sum, kVector>& sums) const {
    if (row >= args_.rows || column >= args_.columns) return;
    Vector<Scale, kVector> values;
#pragma unroll
    for (int i = 0; i < kVector; ++i) {
      values[i] = alpha_ * convert<Scale>(sums[i]);
      if (kHasFactors)
        values[i] = values[i] * factor(out_.factors[0], row, column, i) *
                    factor(out_.factors[1], row, column, i);
    }
    if (kReadsC && !is_zero(beta_)) {
      const auto c =
          load<kVector>(matrix_of<C>(out_.c, batch_) + nested_offset(out_.c, row, column));
#pragma unroll
      for (int i = 0; i < kVector; ++i) {
        const Scale beta = kHasFactors ? beta_ * factor(out_.betas, row, column, i) : beta_;
        if (!kHasFactors || !is_zero(beta))
          values[i] = multiply_add(beta, convert<Scale>(c[i]), values[i]);
      }
    }
    if (kHasBias) {
      const auto bias =
          load < kBiasIsVector
              ? kVector
              : 1 > (matrix_of<Bias>(out_.bias, batch_) + offset(out_.bias, row, column));
#pragma unroll
      for (int i = 0; i < kVector; ++i)
        values[i] = values[i] + convert<Scale>(bias[kBiasIsVector ? i : 0]);
    }
    activate(values, offset(out_.auxiliary, row, column));
    store(d_ + nested_offset(out_.d, row, column),
          narrowed<D>(values, out_.d_scale, out_.d_maximum));
  }

  // A simple epilogue can be applied to each sum where it is, and the narrower result rearranged.
  static constexpr bool kIsSimple = !kReadsC && !kHasFactors && !kHasScales && !kWritesAuxiliary &&
                                    kActivation <= int(Activation::kRelu);

  // A place outside the output has the bias of the nearest inside.
  Bias bias_at(int row, int column) const {
    return matrix_of<Bias>(
        out_.bias,
        batch_)[offset(out_.bias, min(row, args_.rows - 1), min(column, args_.columns - 1))];
  }

  D result_of(Sum sum, f32 bias) const {
    Vector<Scale, 1> value{alpha_ * convert<Scale>(sum)};
    if (kHasBias) value[0] = value[0] + convert<Scale>(bias);
    activate(value, 0);
    return convert<D>(value[0]);
  }

  void write_results(int row, int column, const Vector<D, kVector>& results) const {
    if (row < args_.rows && column < args_.columns)
      store(d_ + nested_offset(out_.d, row, column), results);
  }

 private:
  static f32 scale_at(const f32* scale) { return scale != nullptr ? *scale : 1; }

  static Index offset(const View& view, int row, int column) {
    return row * view.row_stride + column * view.column_stride;
  }

  Index nested_offset(const View& view, int row, int column) const {
    if (kRowAxes == 1) return offset(view, row, column);
    return offset_of<kRowAxes>(row, out_.rows) + column * view.column_stride;
  }

  Scale factor(const View& view, int row, int column, int i) const {
    if (view.data == nullptr) return convert<Scale>(1);
    return convert<Scale>(matrix_of<StoredScalar>(
        view, batch_)[offset(view, row + (kAlongRows ? i : 0), column + (kAlongRows ? 0 : i))]);
  }

  template <class To, class T, int kCount>
  static Vector<To, kCount> narrowed(Vector<T, kCount> values, const f32* scale, f32* maximum) {
    if constexpr (kHasScales && kSame<T, f32>) {
      f32 largest = 0;
      for (int i = 0; i < kCount; ++i) {
        largest = fmaxf(largest, fabsf(values[i]));
        values[i] *= scale_at(scale);
      }
      // Numbers that are not negative compare as their bits do.
      if (maximum != nullptr && largest > *maximum)
        atomicMax(reinterpret_cast<u32*>(maximum), __float_as_uint(largest));
    }
    Vector<To, kCount> result;
#pragma unroll
    for (int i = 0; i < kCount; ++i) result[i] = convert<To>(values[i]);
    return result;
  }

  // `place` is in the auxiliary matrix.
  template <class T, int kCount>
  void activate(Vector<T, kCount>& values, Index place) const {
    constexpr auto kKind = static_cast<Activation>(kActivation);
    place += batch_ * out_.auxiliary.batch_stride;
    u32* const bits = static_cast<u32*>(out_.auxiliary.data) + place / 32;
    Auxiliary* const inputs = static_cast<Auxiliary*>(out_.auxiliary.data) + place;
    if constexpr (kKind == Activation::kRelu && !kIsComplex<T>) {
      u32 passed = 0;
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        passed |= (values[i] > 0 ? 1U : 0U) << i;
        values[i] = values[i] < 0 ? 0 : values[i];
      }
      if (kWritesAuxiliary && kCount == 8) {
        static_cast<u8*>(out_.auxiliary.data)[place / 8] = passed;
      } else if (kWritesAuxiliary) {
        atomicAnd(bits, ~(((1U << kCount) - 1) << place % 32));
        atomicOr(bits, passed << place % 32);
      }
    } else if constexpr (kKind == Activation::kReluGradient) {
      const u32 passed = *bits >> place % 32;
#pragma unroll
      for (int i = 0; i < kCount; ++i) values[i] = (passed >> i & 1) != 0 ? values[i] : T{};
    } else if constexpr (kKind == Activation::kGelu && !kIsComplex<T>) {
      if (kWritesAuxiliary)
        store(inputs, narrowed<Auxiliary>(values, out_.auxiliary_scale, out_.auxiliary_maximum));
#pragma unroll
      for (int i = 0; i < kCount; ++i) values[i] = Gelu::of(values[i]);
    } else if constexpr (kKind == Activation::kGeluGradient && !kIsComplex<T>) {
      const auto given = load<kCount>(inputs);
#pragma unroll
      for (int i = 0; i < kCount; ++i) values[i] *= Gelu::slope(convert<T>(given[i]));
    }
  }

  const GemmArguments& args_;
  const Output& out_;
  const int batch_;
  D* const d_;
  Scale alpha_;
  Scale beta_;
};

// A tile of sums in shared memory.
template <int kHeight, int kWidth>
struct SumTile {
  static constexpr int kInner = kAlongRows ? kHeight : kWidth;
  static constexpr int kOuter = kAlongRows ? kWidth : kHeight;

  Sum sums[kOuter][kInner + sum_padding(kAlongRows)];

  Sum& at(int row, int column) { return kAlongRows ? sums[column][row] : sums[row][column]; }

  // The four sums that a lane has of 16 rows and 8 columns, after a tensor core's product.
  void put_fragment(int first_row, int first_column, const Sum* four) {
    const int row = first_row + threadIdx.x % 32 / 4;
    const int column = first_column + threadIdx.x % 4 * 2;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if (kAlongRows) {
        at(row + 8 * half, column) = four[2 * half];
        at(row + 8 * half, column + 1) = four[2 * half + 1];
      } else {
        store(&at(row + 8 * half, column), Vector<Sum, 2>{four[2 * half], four[2 * half + 1]});
      }
    }
  }

  // Writes the sum of this tile and those that follow it. `thread` is one of kWriters.
  template <int kWriters, int kTiles>
  void write(const Epilogue& epilogue, int first_row, int first_column, u32 thread) const {
    constexpr int kPerLine = kInner / kVector;
    constexpr int kTurns = (kOuter * kPerLine + kWriters - 1) / kWriters;
#pragma unroll 2
    for (int turn = 0; turn < kTurns; ++turn) {
      const u32 index = thread + turn * kWriters;
      if (kOuter * kPerLine % kWriters != 0 && index >= kOuter * kPerLine) break;
      const int outer = index / kPerLine;
      const int inner = index % kPerLine * kVector;
      auto total = load<kVector>(&sums[outer][inner]);
#pragma unroll
      for (int tile = 1; tile < kTiles; ++tile) {
        const auto more = load<kVector>(&this[tile].sums[outer][inner]);
#pragma unroll
        for (int i = 0; i < kVector; ++i) total[i] = total[i] + more[i];
      }
      epilogue.write(first_row + (kAlongRows ? inner : outer),
                     first_column + (kAlongRows ? outer : inner), total);
    }
  }
};
