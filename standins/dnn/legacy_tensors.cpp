// What a legacy convolution needs around it: adding a bias, its gradient, and changing a layout.
#include "dnn/legacy_descriptors.h"
#include "dnn/normalisation.h"
#include "tensor/copy.h"

using namespace warpsim::standins;
using namespace warpsim::standins::dnn;

namespace {

// to = alpha * from + beta * to
cudnnStatus_t blend(cudnnHandle_t handle, const void* alpha, cudnnTensorDescriptor_t source,
                    const void* from_data, const void* beta, cudnnTensorDescriptor_t target,
                    void* to_data, bool broadcasts) {
  return call([=] {
    const Tensor from = given(source).at(from_data);
    const Tensor to = given(target).at(to_data);
    require_valid(from_data != nullptr && to_data != nullptr && from.rank() == to.rank());
    std::vector<Copy::Axis> axes;
    for (int axis = 0; axis < to.rank(); ++axis) {
      require_valid(from.sizes[axis] == to.sizes[axis] || (broadcasts && from.sizes[axis] == 1));
      axes.push_back({to.sizes[axis], to.strides[axis],
                      from.sizes[axis] == 1 ? 0 : from.strides[axis], to.strides[axis]});
    }
    const Type scale = arithmetic_of(to.type);
    Queue queue(kLibrary, given(handle).stream);
    copy(queue, {to_data, to.type, from_data, from.type, axes,
                 Copy::Blend{scale, scalar_of(factor_at(alpha, to), scale),
                             scalar_of(factor_at(beta, to), scale), to_data}});
  });
}

}  // namespace

extern "C" {

cudnnStatus_t cudnnAddTensor(cudnnHandle_t handle, const void* alpha, cudnnTensorDescriptor_t a,
                             const void* a_data, const void* beta, cudnnTensorDescriptor_t c,
                             void* c_data) {
  return blend(handle, alpha, a, a_data, beta, c, c_data, true);
}

cudnnStatus_t cudnnTransformTensor(cudnnHandle_t handle, const void* alpha,
                                   cudnnTensorDescriptor_t x, const void* x_data, const void* beta,
                                   cudnnTensorDescriptor_t y, void* y_data) {
  return blend(handle, alpha, x, x_data, beta, y, y_data, false);
}

// It is the gradient of a normalisation's bias too.
cudnnStatus_t cudnnConvolutionBackwardBias(cudnnHandle_t handle, const void* alpha,
                                           cudnnTensorDescriptor_t dy, const void* dy_data,
                                           const void* beta, cudnnTensorDescriptor_t db,
                                           void* db_data) {
  return call([=] {
    const Tensor gradient = given(dy).at(dy_data);
    Normalisation job{Normalisation::Pass::kBackward, gradient, dy->at(nullptr), gradient,
                      given(db).at(nullptr)};
    require_valid(dy_data != nullptr && db_data != nullptr &&
                  job.parameters.rank() == gradient.rank() && gradient.rank() >= 3 &&
                  job.parameters.pixels() == 1 && job.parameters.sizes[1] == gradient.sizes[1]);
    job.values.bias_gradient = db_data;
    job.values.parameter_alpha = job.scalar(factor_at(alpha, gradient));
    job.values.parameter_beta = job.scalar(factor_at(beta, gradient));
    job.run(given(handle).stream, nullptr, 0);
  });
}

}  // extern "C"
