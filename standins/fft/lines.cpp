#include "fft/lines.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

namespace warpsim::standins::fft {
namespace {

using kernels::Chirping;
using Arguments = kernels::FourierArguments;

constexpr int kThreads = 256;
constexpr int kRadices[] = {8, 4, 2, 3, 5, 7, 11, 13};
constexpr Index kBufferBytes = 16 << 10;  // two of them fit in any GPU's shared memory

// Empty if the length has a larger prime factor.
std::vector<int> radices_of(Index length) {
  std::vector<int> radices;
  for (const int radix : kRadices) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  }
  if (radices.empty()) radices.push_back(1);
  return length == 1 ? radices : std::vector<int>();
}

Index number_bytes(const Lines& lines) { return 2 * bytes_of(lines.real); }

Index count_of(const Lines& lines) {
  Index count = 1;
  for (const Lines::Axis& axis : lines.axes) count *= axis.extent;
  return count;
}

// The axes that matter. The first stays, since a half of a transform counts the other half by it.
std::vector<Lines::Axis> merged(const std::vector<Lines::Axis>& axes, bool keeps_first) {
  std::vector<Lines::Axis> fewer;
  for (const Lines::Axis& axis : axes) {
    if (axis.extent == 1) continue;
    if (fewer.size() > (keeps_first ? 1 : 0) && axis.in == fewer.back().in * fewer.back().extent &&
        axis.out == fewer.back().out * fewer.back().extent) {
      fewer.back().extent *= axis.extent;
    } else {
      fewer.push_back(axis);
    }
  }
  require_support(fewer.size() <= kernels::Axes<2>::kMost,
                  "a transform whose lines lie along {} separate axes", fewer.size());
  return fewer.empty() ? std::vector<Lines::Axis>{{1, 0, 0}} : fewer;
}

void launch(Queue& queue, Kernel kernel, const Lines& lines, Index blocks, Arguments arguments) {
  const std::vector<Lines::Axis> axes = merged(lines.axes, arguments.whole_length != 0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    arguments.line_axes.extents[i] = divisor_of(axes[i].extent);
    arguments.line_axes.strides[Arguments::kIn][i] = axes[i].in;
    arguments.line_axes.strides[Arguments::kOut][i] = axes[i].out;
  }
  for (const auto side : {Arguments::kIn, Arguments::kOut}) {
    arguments.data[side] = (side == Arguments::kIn ? lines.in : lines.out).data;
    arguments.strides[side] = (side == Arguments::kIn ? lines.in : lines.out).stride;
  }
  arguments.lines = divisor_of(count_of(lines)).value;
  arguments.length = divisor_of(lines.length).value;
  arguments.is_inverse = lines.is_inverse;
  kernel.type("Real", lines.real)
      .constant("kInForm", static_cast<int>(lines.in.form))
      .constant("kOutForm", static_cast<int>(lines.out.form))
      .constant("kLineAxes", axes.size());
  queue.launch(kernel, blocks, arguments);
}

void in_shared_memory(Queue& queue, const Lines& lines, Index whole_length = 0) {
  const Index count = count_of(lines);
  const Lines::Axis innermost = merged(lines.axes, false)[0];
  const bool in_is_across = innermost.extent > 1 && innermost.in < lines.in.stride;
  const bool out_is_across = innermost.extent > 1 && innermost.out < lines.out.stride;
  // Enough lines for all threads and for whole sectors, while there are blocks for all SMs.
  const Index wanted = std::max<Index>(std::min(2048 / lines.length, count / queue.gpu.sms),
                                       in_is_across || out_is_across ? 4 : 1);
  const Index together = std::bit_floor<std::size_t>(
      std::min({wanted, count, kBufferBytes / number_bytes(lines) / lines.length}));
  Kernel kernel(fmt::format("stockham_{}_{}", name_of(lines.real), lines.length),
                "fft/stockham.cuh",
                std::clamp<Index>(round_up(together * lines.length / 8, 32), 32, kThreads));
  kernel.shared_bytes =
      2 * together * ((lines.length + lines.length / 16) | 1) * number_bytes(lines);
  kernel.constant("kLength", lines.length)
      .constant("kLines", together)
      .constant("kInIsAcross", in_is_across)
      .constant("kOutIsAcross", out_is_across)
      .macro("RADICES", fmt::format("{}", fmt::join(radices_of(lines.length), ", ")));
  launch(queue, kernel, lines, divide_up(count, together),
         {.whole_length = static_cast<int>(whole_length)});
}

void elementwise(Queue& queue, const Lines& lines, std::optional<Chirping> step = {},
                 Index padded_length = 0, const void* spectrum = nullptr) {
  Kernel kernel(fmt::format("{}_{}", step ? "chirp" : "reform", name_of(lines.real)),
                "fft/elementwise.cuh", kThreads);
  kernel.constant("kChirping", step ? static_cast<int>(*step) : -1);
  const Index width = !step || step == Chirping::kOutput ? lines.length : padded_length;
  launch(queue, kernel, lines, divide_up(count_of(lines) * width, kThreads),
         {.padded_length = divisor_of(padded_length).value, .spectrum = spectrum});
}

// The two halves of a job that goes by way of new, packed complex lines of `length`.
struct Detour {
  Lines there;
  Lines back;
  Lines within;

  Detour(Queue& queue, const Lines& lines, Index length)
      : there(lines), back(lines), within(lines) {
    there.out = back.in = within.in =
        within.out = {queue.temporary(count_of(lines) * length * number_bytes(lines)), 1};
    within.length = length;
    for (std::size_t i = 0; i < lines.axes.size(); length *= lines.axes[i++].extent)
      there.axes[i].out = back.axes[i].in = within.axes[i].in = within.axes[i].out = length;
  }
};

// Cooley and Tukey's four steps: the columns of a matrix, twiddles, and then its rows.
void in_two_halves(Queue& queue, const Lines& lines) {
  const Index longest = kBufferBytes / number_bytes(lines) / 4;
  Index first = 1;
  for (Index factor = 2; factor <= longest && first * first < lines.length; ++factor)
    first = lines.length % factor == 0 ? factor : first;
  const Index second = lines.length / first;
  auto [columns, rows, unused] = Detour(queue, lines, lines.length);
  columns.length = first;
  columns.axes.insert(columns.axes.begin(), {second, lines.in.stride, 1});
  columns.in.stride *= second;
  columns.out.stride = second;
  in_shared_memory(queue, columns, lines.length);
  rows.length = second;
  rows.axes.insert(rows.axes.begin(), {first, second, lines.out.stride});
  rows.out.stride *= first;
  transform(queue, rows);
}

void by_bluestein(Queue& queue, const Lines& lines) {
  const Index padded = std::bit_ceil<std::size_t>(2 * lines.length - 1);
  Detour chirp(queue, {lines.real, lines.length, {}, {}, {}, false}, padded);
  elementwise(queue, chirp.there, Chirping::kKernel, padded);
  transform(queue, chirp.within);

  Detour data(queue, lines, padded);
  elementwise(queue, data.there, Chirping::kInput, padded);
  data.within.is_inverse = false;
  transform(queue, data.within);
  elementwise(queue, data.within, Chirping::kProduct, padded, chirp.within.in.data);
  data.within.is_inverse = true;
  transform(queue, data.within);
  elementwise(queue, data.back, Chirping::kOutput, padded);
}

}  // namespace

void transform(Queue& queue, const Lines& lines) {
  if (radices_of(lines.length).empty()) return by_bluestein(queue, lines);
  if (lines.length * number_bytes(lines) <= kBufferBytes) return in_shared_memory(queue, lines);
  if (lines.in.form == Form::kComplex && lines.out.form == Form::kComplex)
    return in_two_halves(queue, lines);
  const Detour detour(queue, lines, lines.length);
  elementwise(queue, detour.there);
  in_two_halves(queue, detour.within);
  elementwise(queue, detour.back);
}

}  // namespace warpsim::standins::fft
