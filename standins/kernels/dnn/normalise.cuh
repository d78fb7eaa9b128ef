// Batch normalisation. A block takes some channels and a share of the pixels; kChannelLanes of its
// threads stand side by side along the channels. A thread's vectors run along the fastest axis.
//
// Types: X, Real, Parameter. Constants: kPhase, kChannelLanes, kIsChannelsLast, kVector,
// kPixelAxes.
#include "dnn/arguments.h"
#include "memory.cuh"

using Arguments = NormalisationArguments;

constexpr auto kStage = static_cast<Normalising>(kPhase);
constexpr bool kIsBackward = kStage >= Normalising::kBackwardSums;
constexpr int kOwn = kIsChannelsLast ? kVector : 1;  // channels
constexpr int kPixelLanes = kThreads / kChannelLanes;

using Sums = Vector<Real, 2>;

// Gives each thread the totals of all that have its channels.
inline void add_up(Sums (&sums)[kOwn]) {
  __shared__ Sums of_warps[kThreads / 32][kOwn][kChannelLanes];
  const int lane = threadIdx.x % kChannelLanes;
#pragma unroll
  for (int i = 0; i < kOwn; ++i)
    of_warps[threadIdx.x / 32][i][lane] = {sum_of_lanes<kChannelLanes>(sums[i][0]),
                                           sum_of_lanes<kChannelLanes>(sums[i][1])};
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kOwn; ++i) {
    sums[i] = {};
#pragma unroll
    for (const auto& warp : of_warps)
      sums[i] = {sums[i][0] + warp[i][lane][0], sums[i][1] + warp[i][lane][1]};
  }
}

struct Thread {
  const Arguments& args;
  int split;
  int channel;
  bool exists;

  explicit Thread(const Arguments& args) : args(args), split(blockIdx.x) {
    channel =
        (divide(split, args.channel_tiles) * kChannelLanes + threadIdx.x % kChannelLanes) * kOwn;
    exists = channel < args.channels;
    if (!exists) channel = 0;
  }

  bool leads() const { return exists && threadIdx.x < kChannelLanes; }

  X* at(Arguments::Tensor tensor, int pixel) const {
    return static_cast<X*>(args.data[tensor]) + channel * args.channel_strides[tensor] +
           offset_of<kPixelAxes>(pixel, args.pixel_axes, tensor);
  }

  template <class Visit>
  void for_own_pixels(Visit visit) const {
    const int first = split * args.pixels_per_block;
    const int end = exists ? min(first + args.pixels_per_block, args.pixels) : 0;
#pragma unroll 4
    for (int pixel = first + threadIdx.x / kChannelLanes * (kVector / kOwn); pixel < end;
         pixel += kPixelLanes * (kVector / kOwn))
      visit(pixel);
  }

  Real get(const void* array, int i, Real if_absent = 0) const {
    return array == nullptr ? if_absent
                            : convert<Real>(static_cast<const Parameter*>(array)[channel + i]);
  }
  // Only one thread of the grid does so for each channel.
  bool puts() const { return leads() && split == 0; }
  void put(void* array, int i, Real value) const {
    if (array != nullptr && puts())
      static_cast<Parameter*>(array)[channel + i] = convert<Parameter>(value);
  }
  // What it is about to replace, which the other threads must leave alone.
  Real get_old(const void* array, int i) const { return puts() ? get(array, i) : 0; }
  Sums& partial(int of_split, int i) const {
    return static_cast<Sums*>(args.partials)[Index{of_split} * args.channels + channel + i];
  }
};

// Deviations are taken from the first element, which is near enough to the mean for the squares not
// to cancel.
inline void sum_pixels(const Thread& thread) {
  Real origins[kOwn];
  Sums sums[kOwn] = {};
#pragma unroll
  for (int i = 0; i < kOwn; ++i)
    origins[i] = kIsBackward ? thread.get(thread.args.mean, i)
                             : convert<Real>(thread.at(Arguments::kX, 0)[i]);
  thread.for_own_pixels([&](int pixel) {
    const auto x = load<kVector>(thread.at(Arguments::kX, pixel));
    const auto gradient = kIsBackward ? load<kVector>(thread.at(Arguments::kGradient, pixel)) : x;
#pragma unroll
    for (int i = 0; i < kVector; ++i) {
      const Real deviation = convert<Real>(x[i]) - origins[i % kOwn];
      const Real weight = kIsBackward ? convert<Real>(gradient[i]) : deviation;
      sums[i % kOwn][0] += weight;
      sums[i % kOwn][1] += weight * deviation;
    }
  });
  add_up(sums);
  if (!thread.leads()) return;
#pragma unroll
  for (int i = 0; i < kOwn; ++i) {
    thread.partial(thread.split, i) = sums[i];
    if (thread.split == 0) thread.partial(thread.args.splits, i) = {origins[i]};
  }
}

// out = (x - mean) * slope + gradient * gain + shift
struct Line {
  Real mean;
  Real slope;
  Real gain;
  Real shift;
};

inline Line line_of(const Thread& thread, int i, const Sums& sums) {
  const Arguments& args = thread.args;
  const Real scale = thread.get(args.scale, i, 1);
  const Real count = args.pixels;
  if (kIsBackward) {
    const Real inverse = thread.get(args.inverse_deviation, i, 1);
    const auto blend = [&](void* array, Real value) {
      const Real beta = value_of<Real>(args.parameter_beta);
      thread.put(array, i,
                 value_of<Real>(args.parameter_alpha) * value +
                     (beta == 0 ? 0 : beta * thread.get_old(array, i)));
    };
    blend(args.scale_gradient, sums[1] * inverse);
    blend(args.bias_gradient, sums[0]);
    const Real gain = scale * inverse;
    return {thread.get(args.mean, i), -gain * inverse * inverse * sums[1] / count, gain,
            -gain * sums[0] / count};
  }
  const Real epsilon = value_of<Real>(args.epsilon);
  if (kStage == Normalising::kInference) {
    const Real inverse = args.old_variance != nullptr
                             ? rsqrt(thread.get(args.old_variance, i) + epsilon)
                             : thread.get(args.inverse_deviation, i);
    return {thread.get(args.mean, i), scale * inverse, 0, thread.get(args.bias, i)};
  }
  const Real offset = sums[0] / count;
  const Real mean = thread.partial(args.splits, i)[0] + offset;
  const Real difference = sums[1] / count - offset * offset;
  const Real variance = difference < 0 ? 0 : difference;
  const Real inverse = rsqrt(variance + epsilon);
  const Real momentum = value_of<Real>(args.momentum);
  const auto average = [&](const void* old, Real value) {
    return momentum * value + (momentum == 1 ? 0 : (1 - momentum) * thread.get_old(old, i));
  };
  thread.put(args.mean, i, mean);
  thread.put(args.inverse_deviation, i, inverse);
  thread.put(args.running_mean, i, average(args.old_mean, mean));
  thread.put(args.running_variance, i,
             average(args.old_variance, variance * count / max(count - 1, Real{1})));
  return {mean, scale * inverse, 0, thread.get(args.bias, i)};
}

inline void apply(const Thread& thread) {
  const Arguments& args = thread.args;
  Sums sums[kOwn] = {};
  if (kStage != Normalising::kInference) {
    for (int split = threadIdx.x / kChannelLanes; split < args.splits; split += kPixelLanes) {
#pragma unroll
      for (int i = 0; i < kOwn; ++i)
        sums[i] = {sums[i][0] + thread.partial(split, i)[0],
                   sums[i][1] + thread.partial(split, i)[1]};
    }
    add_up(sums);
  }
  Line lines[kOwn];
#pragma unroll
  for (int i = 0; i < kOwn; ++i) lines[i] = line_of(thread, i, sums[i]);
  if (args.data[Arguments::kOut] == nullptr) return;

  const Real alpha = value_of<Real>(args.alpha);
  const Real beta = value_of<Real>(args.beta);
  thread.for_own_pixels([&](int pixel) {
    const auto x = load<kVector>(thread.at(Arguments::kX, pixel));
    const auto gradient = kIsBackward ? load<kVector>(thread.at(Arguments::kGradient, pixel)) : x;
    Vector<X, kVector> out{};
    if (beta != 0) out = load<kVector>(thread.at(Arguments::kOut, pixel));
#pragma unroll
    for (int i = 0; i < kVector; ++i) {
      const Line& line = lines[i % kOwn];
      Real value = (convert<Real>(x[i]) - line.mean) * line.slope + line.shift;
      if (kIsBackward) value += convert<Real>(gradient[i]) * line.gain;
      out[i] = convert<X>(alpha * value + beta * convert<Real>(out[i]));
    }
    store(thread.at(Arguments::kOut, pixel), out);
  });
}

KERNEL(Arguments args) {
  const Thread thread(args);
  wait_for_earlier_kernels();
  if (kStage == Normalising::kForwardSums || kStage == Normalising::kBackwardSums)
    return sum_pixels(thread);
  apply(thread);
}
