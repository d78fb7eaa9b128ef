// Convolutions in cuDNN's legacy interface. Its algorithms that are products all lead to ours.
#include <algorithm>

#include "dnn/convolution.h"
#include "dnn/legacy_descriptors.h"

using namespace warpsim::standins;
using namespace warpsim::standins::dnn;
using Pass = Convolution::Pass;

namespace {

struct Described {
  Pass pass;
  cudnnTensorDescriptor_t x;
  cudnnFilterDescriptor_t w;
  cudnnConvolutionDescriptor_t convolution;
  cudnnTensorDescriptor_t y;

  // All but y.
  [[nodiscard]] Convolution inputs() const {
    const cudnnConvolutionStruct& how = given(convolution);
    Convolution job{pass, given(x).at(nullptr), given(w).at(nullptr)};
    require_valid(job.x.rank() == job.w.rank() && job.x.rank() == 2 + std::ssize(how.padding) &&
                  job.x.sizes[1] == job.w.sizes[1] * how.groups);
    require_support(how.padding.size() <= job.padding.size(), "a convolution along {} axes",
                    how.padding.size());
    std::ranges::reverse_copy(how.padding, job.padding.begin());
    std::ranges::reverse_copy(how.steps, job.steps.begin());
    std::ranges::reverse_copy(how.dilations, job.dilations.begin());
    job.flips_filter = how.mode == CUDNN_CONVOLUTION;
    job.allows_tensor_cores = how.math != CUDNN_FMA_MATH;
    return job;
  }

  [[nodiscard]] Convolution job() const {
    Convolution job = inputs();
    job.y = given(y).at(nullptr);

    job.check(job.padding);
    job.check_compute_type(convolution->compute);
    return job;
  }

  [[nodiscard]] Convolution job(int algorithm) const {
    Convolution checked = job();
    const bool is_product = static_cast<unsigned>(algorithm) <= (pass == Pass::kForward ? 2 : 1) ||
                            (pass == Pass::kBackwardFilter && algorithm == 3);
    require_support(is_product, "convolution algorithm {}, which is no product of matrices,",
                    algorithm);
    return checked;
  }

  [[nodiscard]] Convolution job(int algorithm, const void* alpha, const void* beta,
                                const void* x_data, const void* w_data, const void* y_data) const {
    Convolution job = this->job(algorithm);
    require_valid(x_data != nullptr && w_data != nullptr && y_data != nullptr);
    job.x.data = const_cast<void*>(x_data);
    job.w.data = const_cast<void*>(w_data);
    job.y.data = const_cast<void*>(y_data);
    job.alpha = factor_at(alpha, job.x);
    job.beta = factor_at(beta, job.x);
    return job;
  }
};

cudnnStatus_t give_workspace(cudnnHandle_t handle, const Described& described, int algorithm,
                             size_t* bytes) {
  return call([&] {
    given(handle);
    given(bytes) = described.job(algorithm).workspace_bytes();
  });
}

// There is nothing to choose between, so nothing is timed. Number 1 is each pass's deterministic
// product.
template <class Result>
cudnnStatus_t give_algorithm(cudnnHandle_t handle, const Described& described, int wanted,
                             int* count, Result* results) {
  return call([&] {
    require_valid(handle != nullptr && wanted > 0);
    given(results) = {static_cast<decltype(results->algo)>(1),
                      CUDNN_STATUS_SUCCESS,
                      -1,
                      static_cast<size_t>(described.job().workspace_bytes()),
                      CUDNN_DETERMINISTIC,
                      described.convolution->math};
    given(count) = 1;
  });
}

}  // namespace

// The passes name their descriptors in different orders.
#define FORWARD(X, W, Y)                                    \
  cudnnTensorDescriptor_t x X, cudnnFilterDescriptor_t w W, \
      cudnnConvolutionDescriptor_t convolution, cudnnTensorDescriptor_t y Y
#define BACKWARD_DATA(X, W, Y)                              \
  cudnnFilterDescriptor_t w W, cudnnTensorDescriptor_t y Y, \
      cudnnConvolutionDescriptor_t convolution, cudnnTensorDescriptor_t x X
#define BACKWARD_FILTER(X, W, Y)                            \
  cudnnTensorDescriptor_t x X, cudnnTensorDescriptor_t y Y, \
      cudnnConvolutionDescriptor_t convolution, cudnnFilterDescriptor_t w W
#define INPUT , const void*
#define OUTPUT , void*

#define QUERIES(Name, Short, DESCRIPTORS, ...)                                                    \
  cudnnStatus_t cudnnGetConvolution##Name##AlgorithmMaxCount(cudnnHandle_t /*handle*/,            \
                                                             int* count) {                        \
    return call([=] { given(count) = 1; });                                                       \
  }                                                                                               \
  cudnnStatus_t cudnnGetConvolution##Name##WorkspaceSize(                                         \
      cudnnHandle_t handle, DESCRIPTORS(, , ), cudnnConvolution##Short##Algo_t algorithm,         \
      size_t* bytes) {                                                                            \
    return give_workspace(handle, {Pass::k##Name, x, w, convolution, y}, algorithm, bytes);       \
  }                                                                                               \
  cudnnStatus_t cudnnGetConvolution##Name##Algorithm_v7(                                          \
      cudnnHandle_t handle, DESCRIPTORS(, , ), int wanted, int* count,                            \
      cudnnConvolution##Short##AlgoPerf_t* results) {                                             \
    return give_algorithm(handle, {Pass::k##Name, x, w, convolution, y}, wanted, count, results); \
  }                                                                                               \
  cudnnStatus_t cudnnFindConvolution##Name##Algorithm(                                            \
      cudnnHandle_t handle, DESCRIPTORS(, , ), int wanted, int* count,                            \
      cudnnConvolution##Short##AlgoPerf_t* results) {                                             \
    return give_algorithm(handle, {Pass::k##Name, x, w, convolution, y}, wanted, count, results); \
  }

#define FIND_EX(Name, Short, ...)                                                                 \
  cudnnStatus_t cudnnFindConvolution##Name##AlgorithmEx(                                          \
      cudnnHandle_t handle, __VA_ARGS__, int wanted, int* count,                                  \
      cudnnConvolution##Short##AlgoPerf_t* results, void*, size_t) {                              \
    return give_algorithm(handle, {Pass::k##Name, x, w, convolution, y}, wanted, count, results); \
  }

extern "C" {

QUERIES(Forward, Fwd, FORWARD)
QUERIES(BackwardData, BwdData, BACKWARD_DATA)
QUERIES(BackwardFilter, BwdFilter, BACKWARD_FILTER)
FIND_EX(Forward, Fwd, FORWARD(INPUT, INPUT, OUTPUT))
FIND_EX(BackwardData, BwdData, BACKWARD_DATA(OUTPUT, INPUT, INPUT))
FIND_EX(BackwardFilter, BwdFilter, BACKWARD_FILTER(INPUT, OUTPUT, INPUT))

cudnnStatus_t cudnnGetConvolutionNdForwardOutputDim(cudnnConvolutionDescriptor_t convolution,
                                                    cudnnTensorDescriptor_t x,
                                                    cudnnFilterDescriptor_t w, int rank,
                                                    int sizes[]) {
  return call([=] {
    const Convolution job = Described{Pass::kForward, x, w, convolution, nullptr}.inputs();
    require_valid(sizes != nullptr && rank == job.x.rank());
    sizes[0] = job.x.sizes[0];
    sizes[1] = job.w.sizes[0];
    for (int axis = 0; axis + 2 < rank; ++axis)
      require_valid((sizes[rank - 1 - axis] = job.output_size(axis, job.padding[axis])) > 0);
  });
}

cudnnStatus_t cudnnGetConvolution2dForwardOutputDim(cudnnConvolutionDescriptor_t convolution,
                                                    cudnnTensorDescriptor_t x,
                                                    cudnnFilterDescriptor_t filter, int* n, int* c,
                                                    int* h, int* w) {
  int sizes[4] = {};
  const cudnnStatus_t status =
      cudnnGetConvolutionNdForwardOutputDim(convolution, x, filter, 4, sizes);
  return status != CUDNN_STATUS_SUCCESS ? status : call([&] {
    std::tie(given(n), given(c), given(h), given(w)) =
        std::tuple(sizes[0], sizes[1], sizes[2], sizes[3]);
  });
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha,
                                      cudnnTensorDescriptor_t x, const void* x_data,
                                      cudnnFilterDescriptor_t w, const void* w_data,
                                      cudnnConvolutionDescriptor_t convolution,
                                      cudnnConvolutionFwdAlgo_t algorithm, void* workspace,
                                      size_t bytes, const void* beta, cudnnTensorDescriptor_t y,
                                      void* y_data) {
  return call([=] {
    Described{Pass::kForward, x, w, convolution, y}
        .job(algorithm, alpha, beta, x_data, w_data, y_data)
        .run(given(handle).stream, workspace, bytes);
  });
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void* alpha,
                                           cudnnFilterDescriptor_t w, const void* w_data,
                                           cudnnTensorDescriptor_t y, const void* y_data,
                                           cudnnConvolutionDescriptor_t convolution,
                                           cudnnConvolutionBwdDataAlgo_t algorithm, void* workspace,
                                           size_t bytes, const void* beta,
                                           cudnnTensorDescriptor_t x, void* x_data) {
  return call([=] {
    Described{Pass::kBackwardData, x, w, convolution, y}
        .job(algorithm, alpha, beta, x_data, w_data, y_data)
        .run(given(handle).stream, workspace, bytes);
  });
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void* alpha,
                                             cudnnTensorDescriptor_t x, const void* x_data,
                                             cudnnTensorDescriptor_t y, const void* y_data,
                                             cudnnConvolutionDescriptor_t convolution,
                                             cudnnConvolutionBwdFilterAlgo_t algorithm,
                                             void* workspace, size_t bytes, const void* beta,
                                             cudnnFilterDescriptor_t w, void* w_data) {
  return call([=] {
    Described{Pass::kBackwardFilter, x, w, convolution, y}
        .job(algorithm, alpha, beta, x_data, w_data, y_data)
        .run(given(handle).stream, workspace, bytes);
  });
}

cudnnStatus_t cudnnConvolutionBiasActivationForward(
    cudnnHandle_t handle, const void* alpha, cudnnTensorDescriptor_t x, const void* x_data,
    cudnnFilterDescriptor_t w, const void* w_data, cudnnConvolutionDescriptor_t convolution,
    cudnnConvolutionFwdAlgo_t algorithm, void* workspace, size_t bytes, const void* beta,
    cudnnTensorDescriptor_t z, const void* z_data, cudnnTensorDescriptor_t bias,
    const void* bias_data, cudnnActivationDescriptor_t activation, cudnnTensorDescriptor_t y,
    void* y_data) {
  return call([=] {
    Convolution job = Described{Pass::kForward, x, w, convolution, y}.job(algorithm, alpha, beta,
                                                                          x_data, w_data, y_data);
    require_valid(z_data != nullptr && bias_data != nullptr);
    job.addend = given(z).at(z_data);
    job.bias = given(bias).at(bias_data);
    job.has_relu = given(activation).mode == CUDNN_ACTIVATION_RELU;
    require_support(job.has_relu || activation->mode == CUDNN_ACTIVATION_IDENTITY,
                    "a convolution with activation {}", static_cast<int>(activation->mode));
    job.check(job.padding);
    job.run(given(handle).stream, workspace, bytes);
  });
}

}  // extern "C"
