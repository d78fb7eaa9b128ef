#include "dnn/convolution.h"

#include <numeric>

#include "gemm/multiply.h"
#include "tensor/copy.h"

namespace warpsim::standins::dnn {
namespace {

constexpr int kSpace = 3;
// For splits of k and packed operands, besides what a change of layout takes.
constexpr Index kOptionalWorkspace = 256 << 20;

struct Axis {
  Index extent;
  Index stride;
};

// The same index over as few axes as will do. There is at least one.
std::vector<Axis> merged(const std::vector<Axis>& axes) {
  std::vector<Axis> fewer;
  for (const Axis& axis : axes) {
    if (axis.extent == 1) continue;
    if (!fewer.empty() && axis.stride == fewer.back().stride * fewer.back().extent) {
      fewer.back().extent *= axis.extent;
    } else {
      fewer.push_back(axis);
    }
  }
  return fewer.empty() ? std::vector<Axis>{{1, 1}} : fewer;
}

std::vector<Axis> axes_of_space(const Tensor& tensor) {
  return {{tensor.size_along(0), tensor.stride_along(0)},
          {tensor.size_along(1), tensor.stride_along(1)},
          {tensor.size_along(2), tensor.stride_along(2)}};
}

std::vector<Axis> pixel_axes(const Tensor& tensor) {
  std::vector<Axis> axes = axes_of_space(tensor);
  axes.push_back({tensor.sizes[0], tensor.strides[0]});
  return merged(axes);
}

// A filter's axes along k: the channels, and then the taps.
std::vector<Axis> depth_axes(const Tensor& filter) {
  std::vector<Axis> axes = axes_of_space(filter);
  axes.insert(axes.begin(), {filter.sizes[1], filter.strides[1]});
  return merged(axes);
}

// Keeps every `step`th place along an axis of space, from `first` on.
void thin_out(Tensor& tensor, int axis, Index first, Index step, Index count) {
  if (axis + 2 >= tensor.rank()) return;
  const int at = tensor.rank() - 1 - axis;
  tensor.data = moved(tensor.data, first * tensor.strides[at] * bytes_of(tensor.type));
  tensor.sizes[at] = count;
  tensor.strides[at] *= step;
}

// A tensor that is cut into groups along its first axis (a filter) or its second (an image). Its
// sizes are those of one group.
struct Grouped : Tensor {
  Index group_stride;

  Grouped(const Tensor& whole, int axis, Index groups)
      : Tensor(whole), group_stride(strides[axis] * (sizes[axis] /= groups)) {}
};

struct Window {
  std::array<Index, 3> starts;
  std::array<Index, 3> steps;
  std::array<Index, 3> dilations;
};

class Runner {
 public:
  Runner(const Convolution& job, Queue& queue)
      : job_(job),
        queue_(queue),
        type_(job.x.type),
        groups_(job.x.sizes[1] / job.w.sizes[1]),
        x_(job.x, 1, groups_),
        w_(job.w, 0, groups_),
        y_(job.y, 1, groups_),
        is_depthwise_(is_depthwise(x_.sizes[1], y_.sizes[1])),
        window_{{-job.padding[0], -job.padding[1], -job.padding[2]}, job.steps, job.dilations} {
    for (int axis = 0; axis < kSpace && job.flips_filter; ++axis)
      thin_out(w_, axis, w_.size_along(axis) - 1, -1, w_.size_along(axis));
  }

  void forward() {
    if (is_product_of_planes())
      return multiply_planes(x_, {w_.data, w_.strides[0], w_.strides[1]}, y_);
    correlate(channels_last(x_), w_, y_, window_, job_.beta);
  }

  void backward_data() {
    if (is_product_of_planes())
      return multiply_planes(y_, {w_.data, w_.strides[1], w_.strides[0]}, x_);
    if (phases() == 1 || x_.strides[1] == 1) return scatter_phases(x_, job_.beta);
    // Each phase would write a few bytes of every sector.
    Grouped dense = x_;
    make_dense(dense, x_.sizes[1], false);
    scatter_phases(dense, 0);
    blend_into(x_, dense, 1);
  }

  void backward_filter() {
    // The partial sums of each image must be smaller than the image.
    if (is_product_of_planes() &&
        x_.sizes[1] * y_.sizes[1] < plane_of(x_) * (x_.sizes[1] + y_.sizes[1])) {
      Product product =
          product_of(x_.sizes[1], y_.sizes[1], plane_of(x_), planes_of(x_), planes_of(y_));
      product.batches = x_.sizes[0];
      product.sums_batches = true;
      set_output(product, w_, depth_axes(w_), w_.strides[0]);
      return multiply(queue_, blended(product, job_.beta));
    }
    const Grouped image = channels_last(x_);
    const Grouped dy = as_matrix(y_);
    const auto into = [&](const Grouped& result) {
      Product product = product_of(image, w_, y_, window_, false,
                                   {dy.data, dy.sizes[1] == 1 ? 1 : dy.strides[1],
                                    pixel_axes(dy)[0].stride, dy.group_stride});
      set_output(product, result, depth_axes(result), result.strides[0]);
      return product;
    };
    if (image.sizes[1] == w_.sizes[1]) return multiply(queue_, blended(into(w_), job_.beta));

    // The gradients of the channels that pad the image are dropped.
    Grouped wide = w_;
    wide.type = arithmetic_of(type_);
    make_dense(wide, image.sizes[1], true);
    multiply(queue_, into(wide));
    blend_into(w_, wide, job_.alpha);
  }

 private:
  [[nodiscard]] Index phases() const { return job_.steps[0] * job_.steps[1] * job_.steps[2]; }

  static Index plane_of(const Tensor& image) { return image.pixels() / image.sizes[0]; }
  // For each image, a matrix of channels by pixels.
  static View planes_of(const Tensor& image) {
    return {image.data, image.strides[1], 1, image.strides[0]};
  }

  // A filter of one tap on NCHW needs no change of layout.
  [[nodiscard]] bool is_product_of_planes() const {
    const auto has_planes = [this](const Tensor& image) {
      const std::vector<Axis> space = merged(axes_of_space(image));
      return space.size() == 1 && space[0].stride == 1 && plane_of(image) > 1 &&
             plane_of(image) * bytes_of(type_) % 16 == 0;
    };
    return groups_ == 1 && phases() == 1 && plane_of(w_) == 1 && plane_of(x_) == plane_of(y_) &&
           has_planes(x_) && has_planes(y_) && (w_.strides[0] == 1 || w_.strides[1] == 1);
  }

  void multiply_planes(const Grouped& image, const View& filter, Grouped result) {
    Product product = product_of(plane_of(image), result.sizes[1], image.sizes[1],
                                 transposed(planes_of(image)), filter);
    product.batches = image.sizes[0];
    result.group_stride = result.strides[0];
    set_output(product, result, {{product.rows, 1}}, result.strides[1]);
    multiply(queue_, blended(product, job_.beta));
  }

  // The pixels of dx that are a stride apart meet the same taps, so each such phase is a
  // convolution of dy with a stride of one.
  void scatter_phases(const Grouped& dx, double beta) {
    const Grouped image = channels_last(y_);
    // With a stride beyond the filter's reach, most phases meet no tap.
    const bool is_dense = dx.strides[1] == 1 && pixel_axes(dx).size() == 1 &&
                          pixel_axes(dx)[0].stride == dx.sizes[1] * groups_;
    const bool clears = beta == 0 && is_dense && plane_of(w_) < phases();
    if (clears) queue_.clear(dx.data, dx.pixels() * dx.sizes[1] * groups_ * bytes_of(type_));
    for (Index number = 0; number < phases(); ++number) {
      Grouped filter = w_;
      std::swap(filter.sizes[0], filter.sizes[1]);
      std::swap(filter.strides[0], filter.strides[1]);
      Grouped result = dx;
      Window window{{}, {1, 1, 1}, {}};
      Index rest = number;
      for (int axis = 0; axis < kSpace; rest /= job_.steps[axis++]) {
        const Index stride = job_.steps[axis];
        const Index phase = rest % stride;
        const Index common = std::gcd(stride, job_.dilations[axis]);
        const auto reach = [&](Index tap) {
          return phase + job_.padding[axis] - tap * job_.dilations[axis];
        };
        Index last = w_.size_along(axis) - 1;
        while (last >= 0 && reach(last) % stride != 0) --last;
        thin_out(filter, axis, last, -stride / common, last < 0 ? 0 : last / (stride / common) + 1);
        thin_out(result, axis, phase, stride, divide_up(x_.size_along(axis) - phase, stride));
        window.starts[axis] = reach(last) / stride;
        window.dilations[axis] = job_.dilations[axis] / common;
      }
      if (!clears || filter.pixels() != 0) correlate(image, filter, result, window, beta);
    }
  }

  void blend_into(const Grouped& result, const Grouped& values, double alpha) {
    const Type scale = arithmetic_of(type_);
    copy(queue_,
         {result.data, type_, values.data, values.type, copy_axes(result, values, 0),
          Copy::Blend{scale, scalar_of(alpha, scale), scalar_of(job_.beta, scale), result.data}});
  }

  // With one stride between all its pixels.
  Grouped as_matrix(const Grouped& image) {
    const std::vector<Axis> pixels = pixel_axes(image);
    if (pixels.size() == 1 &&
        (image.strides[1] == 1 || image.sizes[1] == 1 || pixels[0].stride == 1))
      return image;
    if (is_depthwise_ || image.strides[1] == 1) return packed(image, image.sizes[1], false);
    Grouped matrix = image;
    Index stride = 1;
    for (int axis = image.rank() - 1; axis >= 2; stride *= image.sizes[axis--])
      matrix.strides[axis] = stride;
    matrix.strides[0] = stride;
    matrix.strides[1] = round_up(image.pixels(), 16 / bytes_of(type_));
    matrix.group_stride = matrix.strides[1] * image.sizes[1];
    matrix.data = queue_.temporary(matrix.group_stride * groups_ * bytes_of(type_));
    copy(queue_, {matrix.data, type_, image.data, type_, copy_axes(matrix, image, 0)});
    return matrix;
  }
  // Gives it new memory, with `channels` in each group as the fastest axis.
  void make_dense(Grouped& tensor, Index channels, bool is_filter) {
    tensor.sizes[1] = channels;
    tensor.strides[1] = 1;
    Index stride = is_filter ? channels : channels * groups_;
    for (int axis = tensor.rank() - 1; axis >= 2; stride *= tensor.sizes[axis--])
      tensor.strides[axis] = stride;
    tensor.strides[0] = stride;
    tensor.group_stride = is_filter ? stride * tensor.sizes[0] : channels;
    tensor.data = queue_.temporary(stride * tensor.sizes[0] * (is_filter ? groups_ : 1) *
                                   bytes_of(tensor.type));
  }

  [[nodiscard]] std::vector<Copy::Axis> copy_axes(const Grouped& to, const Grouped& from,
                                                  Index padding) const {
    std::vector<Copy::Axis> axes{{groups_, to.group_stride, from.group_stride, to.group_stride}};
    for (int axis = 0; axis < to.rank(); ++axis) {
      const Index extra = axis == 1 ? padding : 0;
      axes.push_back(
          {to.sizes[axis] - extra, to.strides[axis], from.strides[axis], to.strides[axis], extra});
    }
    return axes;
  }

  Grouped packed(const Grouped& tensor, Index channels, bool is_filter) {
    Grouped dense = tensor;
    make_dense(dense, channels, is_filter);
    copy(queue_, {dense.data, type_, tensor.data, type_,
                  copy_axes(dense, tensor, channels - tensor.sizes[1])});
    return dense;
  }

  // With channels that can be read in whole vectors.
  Grouped channels_last(const Grouped& image) {
    const Index channels = image.sizes[1];
    const Index vector =
        is_depthwise_ ? 1 : std::min<Index>(16 / bytes_of(type_), channels <= 4 ? 4 : 8);
    Index multiples = channels | address_of(image.data) / bytes_of(type_);
    for (const Axis& axis : pixel_axes(image)) multiples |= axis.extent == 1 ? 0 : axis.stride;
    return image.strides[1] == 1 && multiples % vector == 0
               ? image
               : packed(image, round_up(channels, vector), false);
  }

  [[nodiscard]] Product product_of(Index rows, Index columns, Index depth, const View& a,
                                   const View& b) const {
    Product product = Product::plain(rows, columns, depth, {a, type_}, {b, type_}, {});
    product.allows_tensor_cores = job_.allows_tensor_cores;
    product.allows_tf32 = !is_tf32_forbidden();
    return product;
  }

  // A is the image's patches, or the image itself if each patch is just one pixel.
  [[nodiscard]] Product product_of(const Grouped& image, const Tensor& filter, const Tensor& output,
                                   const Window& window, bool pixels_are_rows,
                                   const View& b) const {
    Gather gather{.space = std::max(image.rank() - 2, 2),
                  .pixels_are_rows = pixels_are_rows,
                  .is_depthwise = is_depthwise_,
                  .images = image.sizes[0],
                  .all_channels = image.sizes[1] * groups_};
    kernels::Patches& patches = gather.patches;
    patches.channels = divisor_of(image.sizes[1]);
    Index length = image.sizes[1];
    bool is_pointwise = pixel_axes(image).size() == 1 && !is_depthwise_;
    // An axis of one place may have any stride, but TMA wants one that it could use.
    const auto usable = [&](Index size, Index stride) {
      return size == 1 ? gather.all_channels : stride;
    };
    for (int axis = 0; axis < kSpace; ++axis) {
      patches.pixels[axis] = divisor_of(output.size_along(axis));
      patches.taps[axis] = divisor_of(filter.size_along(axis));
      patches.sizes[axis] = divisor_of(image.size_along(axis)).value;
      patches.starts[axis] = window.starts[axis];
      patches.steps[axis] = window.steps[axis];
      patches.dilations[axis] = window.dilations[axis];
      patches.strides[axis] = usable(image.size_along(axis), image.stride_along(axis));
      length *= filter.size_along(axis);
      is_pointwise &= filter.size_along(axis) == 1 && window.starts[axis] == 0 &&
                      window.steps[axis] == 1 && output.size_along(axis) == image.size_along(axis);
    }
    patches.strides[kSpace] = usable(image.sizes[0], image.strides[0]);

    const View a{image.data, usable(image.pixels(), pixel_axes(image)[0].stride), 1,
                 image.group_stride};
    Product product = pixels_are_rows
                          ? product_of(output.pixels(), filter.sizes[0], length, a, b)
                          : product_of(length, filter.sizes[0], output.pixels(), transposed(a), b);
    if (!is_pointwise) product.gather = gather;
    product.batches = groups_;
    return product;
  }

  static void set_output(Product& product, const Grouped& result, const std::vector<Axis>& rows,
                         Index column_stride) {
    product.c_type = product.d_type = result.type;
    product.output.c =
        product.output.d = {result.data, rows[0].stride, column_stride, result.group_stride};
    product.row_axes = static_cast<int>(rows.size());
    for (int axis = 0; axis < product.row_axes; ++axis) {
      product.output.rows.extents[axis] = divisor_of(rows[axis].extent);
      product.output.rows.strides[0][axis] = rows[axis].stride;
    }
  }

  [[nodiscard]] Product blended(Product product, double beta) const {
    product.output.alpha = scalar_of(job_.alpha, product.scale);
    product.output.beta = scalar_of(beta, product.scale);
    if (job_.addend) product.output.c.data = job_.addend->data;
    if (job_.has_relu) product.activation = Activation::kRelu;
    if (job_.bias) {
      product.has_bias = true;
      product.bias_type = job_.bias->type;
      product.output.bias = {job_.bias->data, 0, job_.bias->strides[1],
                             groups_ == 1 ? 0 : product.columns * job_.bias->strides[1]};
    }
    return product;
  }

  void correlate(const Grouped& image, Grouped filter, const Grouped& result, const Window& window,
                 double beta) {
    const std::vector<Axis> depth = depth_axes(filter);
    const bool has_taps = filter.pixels() != 0;
    const bool is_matrix = filter.sizes[1] == image.sizes[1] && depth.size() == 1 &&
                           (depth[0].stride == 1 || filter.strides[0] == 1 || is_depthwise_);
    if (result.pixels() == 0) return;
    if (has_taps && !is_matrix) filter = packed(filter, image.sizes[1], true);
    Product product = product_of(
        image, filter, result, window, true,
        {filter.data, filter.strides[0], depth_axes(filter)[0].stride, filter.group_stride});
    set_output(product, result, pixel_axes(result), result.strides[1]);
    multiply(queue_, blended(product, beta));
  }

  const Convolution& job_;
  Queue& queue_;
  const Type type_;
  const Index groups_;
  const Grouped x_;
  Grouped w_;
  const Grouped y_;
  const bool is_depthwise_;
  const Window window_;
};

Index run_in(const Convolution& job, Queue&& queue) {
  Runner runner(job, queue);
  if (job.pass == Convolution::Pass::kForward) runner.forward();
  if (job.pass == Convolution::Pass::kBackwardData) runner.backward_data();
  if (job.pass == Convolution::Pass::kBackwardFilter) runner.backward_filter();
  return queue.bytes_needed();
}

}  // namespace

Index Convolution::output_size(int axis, Index padding_after) const {
  const Index room = x.size_along(axis) + padding[axis] + padding_after -
                     (w.size_along(axis) - 1) * dilations[axis];
  return room <= 0 ? 0 : (room - 1) / steps[axis] + 1;
}

void Convolution::check(const std::array<Index, 3>& padding_after) const {
  require_valid(x.rank() >= 3 && x.rank() == w.rank() && x.rank() == y.rank());
  require_support(x.rank() <= 2 + kSpace, "a convolution along {} axes", x.rank() - 2);
  require_valid(x.sizes[0] == y.sizes[0] && y.sizes[1] == w.sizes[0] &&
                x.sizes[1] % w.sizes[1] == 0 && w.sizes[0] % (x.sizes[1] / w.sizes[1]) == 0);
  for (int axis = 0; axis < kSpace; ++axis) {
    require_valid(padding[axis] >= 0 && padding_after[axis] >= 0 && steps[axis] > 0 &&
                  dilations[axis] > 0);
    require_valid(y.size_along(axis) == output_size(axis, padding_after[axis]));
  }
  require_support(x.type == w.type && x.type == y.type, "a convolution of {} and {} with {}",
                  name_of(x.type), name_of(w.type), name_of(y.type));
  if (addend) {
    require_valid(addend->sizes == y.sizes);
    require_support(addend->type == y.type && addend->is_laid_out_like(y),
                    "an addend whose type or layout is not the output's");
  }
  if (bias)
    require_valid(bias->rank() == y.rank() && bias->sizes[1] == y.sizes[1] && bias->pixels() == 1);
}

void Convolution::check_compute_type(cudnnDataType_t compute) const {
  require_support(arithmetic_of(type_of(compute)) == arithmetic_of(x.type),
                  "a convolution of {} that computes in {}", name_of(x.type),
                  name_of(type_of(compute)));
}

void Convolution::run(CUstream stream, void* workspace, Index workspace_bytes) const {
  run_in(*this, Queue(kLibrary, stream, {workspace, workspace == nullptr ? 0 : workspace_bytes}));
}

Index Convolution::workspace_bytes() const {
  Convolution aligned = *this;
  aligned.x.data = aligned.w.data = aligned.y.data = nullptr;
  const auto measure = [&aligned](Index bytes) {
    return run_in(aligned, Queue(kLibrary, nullptr, {nullptr, bytes}, Queue::Mode::kOnlyMeasures));
  };
  return measure(measure(0) + kOptionalWorkspace);
}

}  // namespace warpsim::standins::dnn
