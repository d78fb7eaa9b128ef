#include "dnn/backend_graph.h"

#include <algorithm>
#include <cfloat>

namespace warpsim::standins::dnn {
namespace {

using Name = Descriptor::Name;
using Pass = Convolution::Pass;

Index number_of(const Descriptor& tensor) {
  return tensor.value<Index>(CUDNN_ATTR_TENSOR_UNIQUE_ID);
}
bool is_set(const Descriptor& tensor, Name flag) { return tensor.value<char>(flag, 0) != 0; }

struct ConvolutionNames {
  Descriptor::Kind kind;
  Name alpha, beta, how, x, w, y;
};

#define NAMES(kind, name, x, w, y)                           \
  {                                                          \
    CUDNN_BACKEND_OPERATION_CONVOLUTION_##kind##_DESCRIPTOR, \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_ALPHA,     \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_BETA,      \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_CONV_DESC, \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_##x,       \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_##w,       \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_##y        \
  }

// In the order of Pass.
constexpr ConvolutionNames kConvolutions[] = {NAMES(FORWARD, FORWARD, X, W, Y),
                                              NAMES(BACKWARD_DATA, BWD_DATA, DX, W, DY),
                                              NAMES(BACKWARD_FILTER, BWD_FILTER, X, DW, DY)};

bool is_convolution(const Descriptor& operation) {
  return std::ranges::count(kConvolutions, operation.kind, &ConvolutionNames::kind) != 0;
}

std::array<Index, 3> along_space(const Descriptor& how, Name name, Index usual) {
  const std::vector<Index> list = how.list<Index>(name);
  require_valid(std::ssize(list) == how.value<Index>(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS));
  require_support(list.size() <= 3, "a convolution along {} axes", list.size());
  std::array<Index, 3> values{usual, usual, usual};
  std::ranges::reverse_copy(list, values.begin());
  return values;
}

// Takes a pointwise operation on `result` into the convolution's epilogue.
void fuse(Convolution& job, const Descriptor& operation, const Descriptor& result,
          Pointers pointers) {
  const Descriptor& how = operation.child(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR);
  const auto mode = how.value<cudnnPointwiseMode_t>(CUDNN_ATTR_POINTWISE_MODE);
  require_support(
      (mode == CUDNN_POINTWISE_ADD || mode == CUDNN_POINTWISE_RELU_FWD) && !job.has_relu,
      "pointwise operation {} at this place after a convolution", static_cast<int>(mode));
  const Descriptor* own = &operation.child(CUDNN_ATTR_OPERATION_POINTWISE_XDESC);
  double own_factor = operation.real(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, 1);
  if (mode == CUDNN_POINTWISE_RELU_FWD) {
    job.has_relu = true;
    require_support(how.real(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP, 0) == 0 &&
                        how.real(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE, 0) == 0 &&
                        how.real(CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP, FLT_MAX) >= FLT_MAX,
                    "a clipped or leaky ReLU");
  } else {
    const Descriptor* other = &operation.child(CUDNN_ATTR_OPERATION_POINTWISE_BDESC);
    double other_factor = operation.real(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, 1);
    if (number_of(*other) == number_of(result)) {
      std::swap(own, other);
      std::swap(own_factor, other_factor);
    }
    const Tensor term = tensor_of(*other, pointers);
    const bool is_bias = term.rank() >= 2 && term.pixels() == 1 &&
                         term.sizes[1] == job.y.sizes[1] && !job.bias && other_factor == 1;
    require_support(!is_set(*other, CUDNN_ATTR_TENSOR_IS_VIRTUAL) &&
                        !is_set(*other, CUDNN_ATTR_TENSOR_IS_BY_VALUE) &&
                        (is_bias || (term.sizes == job.y.sizes && !job.addend)),
                    "a sum after a convolution, other than with one bias and one whole tensor,");
    (is_bias ? job.bias : job.addend) = term;
    if (!is_bias) job.beta = other_factor;
  }
  require_support(number_of(*own) == number_of(result) && own_factor == 1,
                  "a scaled or branching operation after a convolution");
}

Convolution fused_convolution(const Descriptor& first, std::vector<const Descriptor*> rest,
                              Pointers pointers) {
  Convolution job = convolution_of(first, pointers);
  const ConvolutionNames& names = kConvolutions[static_cast<int>(job.pass)];
  require_support(rest.empty() || (job.pass == Pass::kForward && job.beta == 0),
                  "an operation after the gradient of a convolution, or after one with a beta,");
  const Descriptor* result = &first.child(names.y);
  while (!rest.empty()) {
    const auto next = std::ranges::find_if(rest, [result](const Descriptor* operation) {
      const auto reads = [&](Name name) {
        return operation->has(name) && number_of(operation->child(name)) == number_of(*result);
      };
      return reads(CUDNN_ATTR_OPERATION_POINTWISE_XDESC) ||
             reads(CUDNN_ATTR_OPERATION_POINTWISE_BDESC);
    });
    require_support(next != rest.end() && is_set(*result, CUDNN_ATTR_TENSOR_IS_VIRTUAL),
                    "a graph that is not one convolution and a chain of pointwise operations");
    fuse(job, **next, *result, pointers);
    result = &(*next)->child(CUDNN_ATTR_OPERATION_POINTWISE_YDESC);
    rest.erase(next);
  }
  job.y = tensor_of(*result, pointers);
  job.check(along_space(first.child(names.how), CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, 0));
  return job;
}

#define NORM(name) CUDNN_ATTR_OPERATION_NORM_##name

Normalisation normalisation_of(const Descriptor& operation, Pointers pointers) {
  const bool is_backward = operation.kind == CUDNN_BACKEND_OPERATION_NORM_BACKWARD_DESCRIPTOR;
  const auto mode =
      operation.value<cudnnBackendNormMode_t>(is_backward ? NORM(BWD_MODE) : NORM(FWD_MODE));
  require_support(mode == CUDNN_BATCH_NORM, "the cudnnBackendNormMode_t {}",
                  static_cast<int>(mode));
  const auto tensor = [&](Name name) { return tensor_of(operation.child(name), pointers); };
  const Tensor x = tensor(is_backward ? NORM(BWD_XDESC) : NORM(FWD_XDESC));
  Normalisation job{Normalisation::Pass::kBackward, x,
                    tensor(is_backward ? NORM(BWD_DXDESC) : NORM(FWD_YDESC)),
                    is_backward ? tensor(NORM(BWD_DYDESC)) : x,
                    tensor(is_backward ? NORM(BWD_SCALE_DESC) : NORM(FWD_SCALE_DESC))};
  const auto data = [&](Name name) -> void* {
    if (!operation.has(name)) return nullptr;
    const Tensor values = tensor(name);
    require_support(values.type == job.parameters.type && values.is_laid_out_like(job.parameters) &&
                        values.pixels() == 1 && (values.strides[1] == 1 || values.sizes[1] == 1),
                    "a normalisation whose parameters and statistics are not alike and packed");
    return values.data;
  };
  const auto scalar = [&](Name name) {
    if (!operation.has(name) || pointers == nullptr) return Scalar{};
    const Tensor value = tensor(name);
    const bool is_on_host = is_set(operation.child(name), CUDNN_ATTR_TENSOR_IS_BY_VALUE);
    require_support(is_on_host || value.type == arithmetic_of(x.type), "a scalar of {} on the GPU",
                    name_of(value.type));
    return scalar_at(value.data, !is_on_host, value.type, arithmetic_of(x.type));
  };
  if (is_backward) {
    job.values = {.scale = data(NORM(BWD_SCALE_DESC)),
                  .mean = data(NORM(BWD_MEAN_DESC)),
                  .inverse_deviation = data(NORM(BWD_INV_VARIANCE_DESC)),
                  .scale_gradient = data(NORM(BWD_DSCALE_DESC)),
                  .bias_gradient = data(NORM(BWD_DBIAS_DESC)),
                  .epsilon = scalar(NORM(BWD_EPSILON_DESC)),
                  .parameter_alpha = job.scalar(1)};
    require_valid(operation.has(NORM(BWD_MEAN_DESC)) == operation.has(NORM(BWD_INV_VARIANCE_DESC)));
  } else {
    const bool trains =
        operation.value<cudnnBackendNormFwdPhase_t>(NORM(FWD_PHASE)) == CUDNN_NORM_FWD_TRAINING;
    require_valid(trains ? operation.has(NORM(FWD_EPSILON_DESC))
                         : operation.has(NORM(FWD_MEAN_DESC)) &&
                               operation.has(NORM(FWD_INV_VARIANCE_DESC)));
    job.pass = trains ? Normalisation::Pass::kTraining : Normalisation::Pass::kInference;
    job.values = {.scale = data(NORM(FWD_SCALE_DESC)),
                  .bias = data(NORM(FWD_BIAS_DESC)),
                  .old_mean = data(NORM(FWD_INPUT_RUNNING_MEAN_DESC)),
                  .old_variance = trains ? data(NORM(FWD_INPUT_RUNNING_VAR_DESC)) : nullptr,
                  .running_mean = data(NORM(FWD_OUTPUT_RUNNING_MEAN_DESC)),
                  .running_variance = data(NORM(FWD_OUTPUT_RUNNING_VAR_DESC)),
                  .mean = data(NORM(FWD_MEAN_DESC)),
                  .inverse_deviation = data(NORM(FWD_INV_VARIANCE_DESC)),
                  .epsilon = scalar(NORM(FWD_EPSILON_DESC)),
                  .momentum = scalar(NORM(FWD_EXP_AVG_FACTOR_DESC))};
  }
  job.values.alpha = job.scalar(1);
  return job;
}

}  // namespace

Tensor tensor_of(const Descriptor& tensor, Pointers pointers) {
  Tensor result{type_of(tensor.value<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE)),
                tensor.list<Index>(CUDNN_ATTR_TENSOR_DIMENSIONS),
                tensor.list<Index>(CUDNN_ATTR_TENSOR_STRIDES)};
  require_valid(result.rank() > 0 && result.rank() <= CUDNN_DIM_MAX &&
                result.sizes.size() == result.strides.size() &&
                std::ranges::min(result.sizes) > 0 && std::ranges::min(result.strides) >= 0);
  require_support(
      tensor.value<Index>(CUDNN_ATTR_TENSOR_VECTOR_COUNT, 1) == 1 &&
          tensor.value<int>(CUDNN_ATTR_TENSOR_REORDERING_MODE, 0) == CUDNN_TENSOR_REORDERING_NONE,
      "a tensor of vectors, or a reordered one,");
  const Index number = number_of(tensor);
  if (pointers == nullptr || is_set(tensor, CUDNN_ATTR_TENSOR_IS_VIRTUAL)) return result;
  require_valid(pointers->contains(number) && pointers->at(number) != nullptr);
  result.data = pointers->at(number);
  return result;
}

Convolution convolution_of(const Descriptor& operation, Pointers pointers) {
  const ConvolutionNames* names =
      std::ranges::find(kConvolutions, operation.kind, &ConvolutionNames::kind);
  const Descriptor& how = operation.child(names->how);
  Convolution job{.pass = static_cast<Pass>(names - kConvolutions),
                  .x = tensor_of(operation.child(names->x), pointers),
                  .w = tensor_of(operation.child(names->w), pointers),
                  .y = tensor_of(operation.child(names->y), pointers),
                  .padding = along_space(how, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, 0),
                  .steps = along_space(how, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, 1),
                  .dilations = along_space(how, CUDNN_ATTR_CONVOLUTION_DILATIONS, 1),
                  .flips_filter = how.value<cudnnConvolutionMode_t>(
                                      CUDNN_ATTR_CONVOLUTION_CONV_MODE) == CUDNN_CONVOLUTION,
                  .alpha = operation.real(names->alpha, 1),
                  .beta = operation.real(names->beta, 0)};
  job.check_compute_type(how.value<cudnnDataType_t>(CUDNN_ATTR_CONVOLUTION_COMP_TYPE));
  require_valid(job.x.rank() == 2 + how.value<Index>(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS));
  // A result that is never stored may be given any type.
  if (is_set(operation.child(names->y), CUDNN_ATTR_TENSOR_IS_VIRTUAL)) job.y.type = job.x.type;
  job.check(along_space(how, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, 0));
  return job;
}

Job job_of(const Descriptor& graph, Pointers pointers) {
  std::vector<const Descriptor*> operations;
  for (const auto& operation : graph.children(CUDNN_ATTR_OPERATIONGRAPH_OPS))
    operations.push_back(operation.get());
  require_valid(!operations.empty());
  const auto found = std::ranges::find_if(
      operations, [](const Descriptor* operation) { return is_convolution(*operation); });
  if (found != operations.end()) {
    const Descriptor& convolution = **found;
    operations.erase(found);
    return fused_convolution(convolution, operations, pointers);
  }
  require_support(
      operations.size() == 1 && operations[0]->kind != CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR,
      "a graph that is neither a convolution nor a lone normalisation");
  return normalisation_of(*operations[0], pointers);
}

}  // namespace warpsim::standins::dnn
