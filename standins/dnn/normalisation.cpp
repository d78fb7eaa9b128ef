#include "dnn/normalisation.h"

#include <algorithm>
#include <bit>

namespace warpsim::standins::dnn {
namespace {

using kernels::Normalising;
using Arguments = kernels::NormalisationArguments;

constexpr int kThreads = 256;

struct JobAxis {
  Index extent;
  std::array<Index, 3> strides;
};

// The axes that the parameters have too, or those that they lack, innermost first and merged.
std::vector<JobAxis> axes_of(const Normalisation& job, bool of_parameters) {
  std::vector<JobAxis> axes;
  for (int i = job.x.rank() - 1; i >= 0; --i) {
    if (job.x.sizes[i] == 1 || (job.parameters.sizes[i] != 1) != of_parameters) continue;
    const JobAxis axis{job.x.sizes[i],
                       {job.x.strides[i], job.out.strides[i], job.gradient.strides[i]}};
    const auto follows = [&](int tensor) {
      return axis.strides[tensor] == axes.back().strides[tensor] * axes.back().extent;
    };
    if (!axes.empty() && follows(0) && follows(1) && follows(2)) {
      axes.back().extent *= axis.extent;
    } else {
      axes.push_back(axis);
    }
  }
  return axes.empty() ? std::vector<JobAxis>{{1, {}}} : axes;
}

int vector_of(const Normalisation& job, const std::vector<JobAxis>& axes, const JobAxis& fastest) {
  const int bytes = bytes_of(job.x.type);
  Index multiples =
      fastest.extent |
      (address_of(job.x.data) | address_of(job.out.data) | address_of(job.gradient.data)) / bytes;
  for (const JobAxis& axis : axes) {
    for (const Index stride : axis.strides)
      multiples |= &axis != &fastest ? stride : stride == 1 ? 0 : 1;
  }
  const int widest = std::min(16 / bytes, 4);
  return multiples % widest == 0 ? widest : 1;
}

Index run_in(const Normalisation& job, Queue&& queue) {
  require_valid(job.x.rank() >= 3 && job.x.sizes == job.out.sizes &&
                job.x.sizes == job.gradient.sizes && job.parameters.rank() == job.x.rank());
  require_valid(job.x.type == job.out.type && job.x.type == job.gradient.type);
  for (int i = 0; i < job.x.rank(); ++i)
    require_valid(job.parameters.sizes[i] == 1 || job.parameters.sizes[i] == job.x.sizes[i]);
  const std::vector<JobAxis> channels = axes_of(job, true);
  std::vector<JobAxis> axes = axes_of(job, false);
  require_support(channels.size() == 1 && axes.size() <= kernels::Axes<3>::kMost,
                  "normalising each activation of a tensor that is not packed as NCHW");

  Arguments arguments = job.values;
  Index pixels = 1;
  for (int tensor = 0; tensor < 3; ++tensor) {
    arguments.data[tensor] = std::array{job.x.data, job.out.data, job.gradient.data}[tensor];
    arguments.channel_strides[tensor] = channels[0].strides[tensor];
    for (std::size_t i = 0; i < axes.size(); ++i)
      arguments.pixel_axes.strides[tensor][i] = axes[i].strides[tensor];
  }
  for (std::size_t i = 0; i < axes.size(); pixels *= axes[i++].extent)
    arguments.pixel_axes.extents[i] = divisor_of(axes[i].extent);
  arguments.channels = divisor_of(channels[0].extent).value;
  arguments.pixels = divisor_of(pixels).value;

  const bool is_channels_last = channels[0].strides[0] == 1;
  axes.push_back(channels[0]);
  const int vector = vector_of(job, axes, is_channels_last ? axes.back() : axes.front());
  const int lanes =
      is_channels_last ? std::min(std::bit_ceil<unsigned>(arguments.channels / vector), 16U) : 1;
  arguments.channel_tiles =
      divisor_of(divide_up(arguments.channels, is_channels_last ? lanes * vector : 1));
  // A few blocks for each SM, each with at least a few turns.
  const Index turn = kThreads / lanes * (is_channels_last ? 1 : vector);
  const Index wanted = divide_up(4 * queue.gpu.sms, arguments.channel_tiles.value);
  arguments.pixels_per_block = round_up(std::max(divide_up(pixels, wanted), 4 * turn), turn);
  arguments.splits = divide_up(pixels, arguments.pixels_per_block);

  const Type real = arithmetic_of(job.x.type);
  const auto launch = [&](Normalising phase, const Arguments& given) {
    constexpr const char* kNames[] = {"inference", "sums", "forward", "backward_sums", "backward"};
    Kernel kernel(
        fmt::format("batch_norm_{}_{}", kNames[static_cast<int>(phase)], name_of(job.x.type)),
        "dnn/normalise.cuh", kThreads);
    kernel.type("X", job.x.type)
        .type("Real", real)
        .type("Parameter", job.parameters.type)
        .constant("kPhase", static_cast<int>(phase))
        .constant("kChannelLanes", lanes)
        .constant("kIsChannelsLast", is_channels_last)
        .constant("kVector", vector)
        .constant("kPixelAxes", axes.size() - 1);
    const bool visits_pixels = given.data[Arguments::kOut] != nullptr ||
                               phase == Normalising::kForwardSums ||
                               phase == Normalising::kBackwardSums;
    queue.launch(kernel, Index{given.channel_tiles.value} * (visits_pixels ? given.splits : 1),
                 given);
  };
  if (job.pass == Normalisation::Pass::kInference) {
    launch(Normalising::kInference, arguments);
    return 0;
  }
  arguments.partials =
      queue.temporary(Index{2} * (arguments.splits + 1) * arguments.channels * bytes_of(real));
  const bool is_backward = job.pass == Normalisation::Pass::kBackward;
  // The gradients need the statistics, which the caller may not have kept.
  if (is_backward && arguments.mean == nullptr && arguments.scale != nullptr) {
    arguments.mean = queue.temporary(arguments.channels * bytes_of(real));
    arguments.inverse_deviation = queue.temporary(arguments.channels * bytes_of(real));
    Arguments statistics = arguments;
    statistics.data[Arguments::kOut] = nullptr;
    launch(Normalising::kForwardSums, statistics);
    launch(Normalising::kForward, statistics);
  }
  launch(is_backward ? Normalising::kBackwardSums : Normalising::kForwardSums, arguments);
  launch(is_backward ? Normalising::kBackward : Normalising::kForward, arguments);
  return queue.bytes_needed();
}

}  // namespace

void Normalisation::run(CUstream stream, void* workspace, Index workspace_bytes) const {
  run_in(*this, Queue(kLibrary, stream, {workspace, workspace_bytes}));
}

Index Normalisation::workspace_bytes() const {
  return run_in(*this, Queue(kLibrary, nullptr, {}, Queue::Mode::kOnlyMeasures));
}

}  // namespace warpsim::standins::dnn
