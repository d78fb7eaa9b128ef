// Batch normalisation in cuDNN's legacy interface.
#include "dnn/legacy_descriptors.h"
#include "dnn/normalisation.h"

using namespace warpsim::standins;
using namespace warpsim::standins::dnn;
using NormalisationPass = Normalisation::Pass;
using TensorHandle = cudnnTensorDescriptor_t;

namespace {

std::vector<Index> parameter_sizes(const Tensor& x, cudnnBatchNormMode_t mode) {
  require_valid(static_cast<unsigned>(mode) <= CUDNN_BATCHNORM_SPATIAL_PERSISTENT &&
                (x.rank() == 4 || x.rank() == 5));
  std::vector<Index> sizes = x.sizes;
  sizes[0] = 1;
  if (mode != CUDNN_BATCHNORM_PER_ACTIVATION) std::fill(sizes.begin() + 2, sizes.end(), 1);
  return sizes;
}

Normalisation job_of(NormalisationPass pass, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t fused,
                     const Tensor& x, const Tensor& out, const Tensor& gradient,
                     TensorHandle parameters) {
  require_support(fused == CUDNN_BATCHNORM_OPS_BN, "batch normalisation with a fused activation");
  Normalisation job{pass, x, out, gradient, given(parameters).at(nullptr)};
  require_valid(job.parameters.sizes == parameter_sizes(x, mode) &&
                job.parameters.type == arithmetic_of(x.type));
  return job;
}

void set_scalars(Normalisation& job, const void* alpha, const void* beta, double epsilon) {
  require_valid(job.x.data != nullptr && job.out.data != nullptr && job.gradient.data != nullptr &&
                job.values.scale != nullptr && epsilon >= CUDNN_BN_MIN_EPSILON);
  job.values.alpha = job.scalar(factor_at(alpha, job.x));
  job.values.beta = job.scalar(factor_at(beta, job.x));
  job.values.epsilon = job.scalar(epsilon);
}

cudnnStatus_t give_workspace(NormalisationPass pass, cudnnBatchNormMode_t mode,
                             cudnnBatchNormOps_t fused, TensorHandle x, TensorHandle parameters,
                             size_t* bytes) {
  return call([=] {
    const Tensor tensor = given(x).at(nullptr);
    given(bytes) = job_of(pass, mode, fused, tensor, tensor, tensor, parameters).workspace_bytes();
  });
}

}  // namespace

extern "C" {

cudnnStatus_t cudnnDeriveBNTensorDescriptor(TensorHandle derived, TensorHandle x,
                                            cudnnBatchNormMode_t mode) {
  std::vector<int> sizes;
  const cudnnStatus_t status = call([&] {
    for (const Index size : parameter_sizes(given(x).at(nullptr), mode)) sizes.push_back(size);
  });
  if (status != CUDNN_STATUS_SUCCESS) return status;
  return cudnnSetTensorNdDescriptorEx(
      derived, CUDNN_TENSOR_NCHW,
      x->type == CUDNN_DATA_DOUBLE ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT, sizes.size(),
      sizes.data());
}

cudnnStatus_t cudnnBatchNormalizationForwardInference(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
    TensorHandle x, const void* x_data, TensorHandle y, void* y_data, TensorHandle parameters,
    const void* scale, const void* bias, const void* mean, const void* variance, double epsilon) {
  return call([=] {
    const Tensor input = given(x).at(x_data);
    Normalisation job = job_of(NormalisationPass::kInference, mode, CUDNN_BATCHNORM_OPS_BN, input,
                               given(y).at(y_data), input, parameters);
    require_valid(bias != nullptr && mean != nullptr && variance != nullptr);
    job.values = {
        .scale = scale, .bias = bias, .old_variance = variance, .mean = const_cast<void*>(mean)};
    set_scalars(job, alpha, beta, epsilon);
    job.run(given(handle).stream, nullptr, 0);
  });
}

cudnnStatus_t cudnnBatchNormalizationForwardTrainingEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t fused, const void* alpha,
    const void* beta, TensorHandle x, const void* x_data, TensorHandle /*z*/,
    const void* /*z_data*/, TensorHandle y, void* y_data, TensorHandle parameters,
    const void* scale, const void* bias, double momentum, void* running_mean,
    void* running_variance, double epsilon, void* mean, void* inverse_deviation,
    cudnnActivationDescriptor_t /*activation*/, void* workspace, size_t bytes, void* /*reserve*/,
    size_t /*reserve_bytes*/) {
  return call([=] {
    const Tensor input = given(x).at(x_data);
    Normalisation job = job_of(NormalisationPass::kTraining, mode, fused, input,
                               given(y).at(y_data), input, parameters);
    require_valid(bias != nullptr && (running_mean == nullptr) == (running_variance == nullptr) &&
                  (mean == nullptr) == (inverse_deviation == nullptr));
    job.values = {.scale = scale,
                  .bias = bias,
                  .old_mean = running_mean,
                  .old_variance = running_variance,
                  .running_mean = running_mean,
                  .running_variance = running_variance,
                  .mean = mean,
                  .inverse_deviation = inverse_deviation,
                  .momentum = job.scalar(momentum)};
    set_scalars(job, alpha, beta, epsilon);
    job.run(given(handle).stream, workspace, bytes);
  });
}

cudnnStatus_t cudnnBatchNormalizationForwardTraining(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
    TensorHandle x, const void* x_data, TensorHandle y, void* y_data, TensorHandle parameters,
    const void* scale, const void* bias, double momentum, void* running_mean,
    void* running_variance, double epsilon, void* mean, void* inverse_deviation) {
  return cudnnBatchNormalizationForwardTrainingEx(
      handle, mode, CUDNN_BATCHNORM_OPS_BN, alpha, beta, x, x_data, nullptr, nullptr, y, y_data,
      parameters, scale, bias, momentum, running_mean, running_variance, epsilon, mean,
      inverse_deviation, nullptr, nullptr, 0, nullptr, 0);
}

cudnnStatus_t cudnnBatchNormalizationBackwardEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t fused, const void* alpha,
    const void* beta, const void* parameter_alpha, const void* parameter_beta, TensorHandle x,
    const void* x_data, TensorHandle /*y*/, const void* /*y_data*/, TensorHandle dy,
    const void* dy_data, TensorHandle /*dz*/, void* /*dz_data*/, TensorHandle dx, void* dx_data,
    TensorHandle parameters, const void* scale, const void* /*bias*/, void* scale_gradient,
    void* bias_gradient, double epsilon, const void* mean, const void* inverse_deviation,
    cudnnActivationDescriptor_t /*activation*/, void* workspace, size_t bytes, void* /*reserve*/,
    size_t /*reserve_bytes*/) {
  return call([=] {
    Normalisation job = job_of(NormalisationPass::kBackward, mode, fused, given(x).at(x_data),
                               given(dx).at(dx_data), given(dy).at(dy_data), parameters);
    require_valid(scale_gradient != nullptr && bias_gradient != nullptr &&
                  (mean == nullptr) == (inverse_deviation == nullptr));
    job.values = {.scale = scale,
                  .mean = const_cast<void*>(mean),
                  .inverse_deviation = const_cast<void*>(inverse_deviation),
                  .scale_gradient = scale_gradient,
                  .bias_gradient = bias_gradient,
                  .parameter_alpha = job.scalar(factor_at(parameter_alpha, job.x)),
                  .parameter_beta = job.scalar(factor_at(parameter_beta, job.x))};
    set_scalars(job, alpha, beta, epsilon);
    job.run(given(handle).stream, workspace, bytes);
  });
}

cudnnStatus_t cudnnBatchNormalizationBackward(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
    const void* parameter_alpha, const void* parameter_beta, TensorHandle x, const void* x_data,
    TensorHandle dy, const void* dy_data, TensorHandle dx, void* dx_data, TensorHandle parameters,
    const void* scale, void* scale_gradient, void* bias_gradient, double epsilon, const void* mean,
    const void* inverse_deviation) {
  return cudnnBatchNormalizationBackwardEx(
      handle, mode, CUDNN_BATCHNORM_OPS_BN, alpha, beta, parameter_alpha, parameter_beta, x, x_data,
      nullptr, nullptr, dy, dy_data, nullptr, nullptr, dx, dx_data, parameters, scale, nullptr,
      scale_gradient, bias_gradient, epsilon, mean, inverse_deviation, nullptr, nullptr, 0, nullptr,
      0);
}

cudnnStatus_t cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(
    cudnnHandle_t /*handle*/, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t fused, TensorHandle x,
    TensorHandle /*z*/, TensorHandle /*y*/, TensorHandle parameters,
    cudnnActivationDescriptor_t /*activation*/, size_t* bytes) {
  return give_workspace(NormalisationPass::kTraining, mode, fused, x, parameters, bytes);
}

cudnnStatus_t cudnnGetBatchNormalizationBackwardExWorkspaceSize(
    cudnnHandle_t /*handle*/, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t fused, TensorHandle x,
    TensorHandle /*y*/, TensorHandle /*dy*/, TensorHandle /*dz*/, TensorHandle /*dx*/,
    TensorHandle parameters, cudnnActivationDescriptor_t /*activation*/, size_t* bytes) {
  return give_workspace(NormalisationPass::kBackward, mode, fused, x, parameters, bytes);
}

// Only a fused activation would need any.
cudnnStatus_t cudnnGetBatchNormalizationTrainingExReserveSpaceSize(
    cudnnHandle_t /*handle*/, cudnnBatchNormMode_t /*mode*/, cudnnBatchNormOps_t /*fused*/,
    cudnnActivationDescriptor_t /*activation*/, TensorHandle /*x*/, size_t* bytes) {
  return call([=] { given(bytes) = 0; });
}

}  // extern "C"
