// Batch normalisation of random tensors, through both of cuDNN's interfaces, against the host. Also
// the legacy interface's bias and its gradient.
#include "tensors.h"

struct Case {
  explicit Case(Type type) : type(type) {}

  static constexpr double kEpsilon = 0.125, kMomentum = 0.25;

  Type type, real = arithmetic_of(type);
  bool is_last = between(0, 1), is_legacy = between(0, 2) != 0;
  Sizes sizes{between(2, 5), one_of({3, 8, 20, 72}), between(1, 24), one_of({1, 4, 7, 16})},
      per_channel{1, sizes[1], 1, 1};
  Tensor x{type, sizes, is_last}, y{type, sizes, is_last}, dy{type, sizes, is_last},
      dx{type, sizes, is_last};
  Tensor scale = parameter(), bias = parameter(), running_mean = parameter(),
         running_variance = parameter(), mean = parameter(), inverse = parameter(),
         scale_gradient = parameter(), bias_gradient = parameter();
  Factor one{real, 1}, beta{real, is_legacy ? one_of({0.0, 0.5}) : 0};
  int64_t count = sizes[0] * x.pixels();

  Tensor parameter() const { return {real, per_channel, is_last}; }

  template <class Visit>
  void for_each(Visit visit) {
    for (int64_t i = 0; i < count; ++i) visit(i / x.pixels(), i % x.pixels());
  }

  void run_legacy() {
    const cudnnBatchNormMode_t mode = CUDNN_BATCHNORM_SPATIAL;
    const bool keeps = between(0, 1);
    OK(cudnnBatchNormalizationForwardTraining(
        dnn(), mode, one.at(), beta.at(), x.legacy(), x.at(), y.legacy(), y.at(), scale.legacy(),
        scale.at(), bias.at(), kMomentum, running_mean.at(), running_variance.at(), kEpsilon,
        mean.at(), inverse.at()));
    OK(cudnnBatchNormalizationBackward(
        dnn(), mode, one.at(), beta.at(), one.at(), beta.at(), x.legacy(), x.at(), dy.legacy(),
        dy.at(), dx.legacy(), dx.at(), scale.legacy(), scale.at(), scale_gradient.at(),
        bias_gradient.at(), kEpsilon, keeps ? mean.at() : nullptr, keeps ? inverse.at() : nullptr));
  }

  void run_graph() {
    Tensor epsilon(real, {1, 1, 1, 1}, false), momentum(real, {1, 1, 1, 1}, false);
    epsilon.on_host = Array::encoded(real, {kEpsilon});
    momentum.on_host = Array::encoded(real, {kMomentum});
    Node forward(CUDNN_BACKEND_OPERATION_NORM_FORWARD_DESCRIPTOR),
        backward(CUDNN_BACKEND_OPERATION_NORM_BACKWARD_DESCRIPTOR);
    forward.set(CUDNN_ATTR_OPERATION_NORM_FWD_MODE, CUDNN_TYPE_NORM_MODE, CUDNN_BATCH_NORM)
        .set(CUDNN_ATTR_OPERATION_NORM_FWD_PHASE, CUDNN_TYPE_NORM_FWD_PHASE,
             CUDNN_NORM_FWD_TRAINING);
    backward.set(CUDNN_ATTR_OPERATION_NORM_BWD_MODE, CUDNN_TYPE_NORM_MODE, CUDNN_BATCH_NORM);
    // The tensors are in the order of their attributes.
    const auto run = [](Node& operation, int name, const std::vector<const Tensor*>& tensors) {
      for (const Tensor* tensor : tensors)
        operation.set(cudnnBackendAttributeName_t(name++), tensor->node());
      execute({operation.done()}, tensors);
    };
    run(forward, CUDNN_ATTR_OPERATION_NORM_FWD_XDESC,
        {&x, &mean, &inverse, &scale, &bias, &epsilon, &momentum, &running_mean, &running_variance,
         &running_mean, &running_variance, &y});
    run(backward, CUDNN_ATTR_OPERATION_NORM_BWD_XDESC,
        {&x, &mean, &inverse, &dy, &scale, &epsilon, &scale_gradient, &bias_gradient, &dx});
  }

  void check_training() {
    for (int c = 0; c < sizes[1]; ++c) {
      Number sum = 0, squares = 0, gradients = 0, products = 0;
      for_each([&](int n, int p) { sum += x(n, c, p); });
      mean[c] = sum / double(count);
      for_each([&](int n, int p) {
        squares += std::norm(x(n, c, p) - mean[c]), gradients += dy(n, c, p),
            products += dy(n, c, p) * (x(n, c, p) - mean[c]);
      });
      inverse[c] = 1.0 / std::sqrt(squares / double(count) + kEpsilon);
      running_mean[c] += kMomentum * (mean[c] - running_mean[c]);
      running_variance[c] += kMomentum * (squares / double(count - 1) - running_variance[c]);
      scale_gradient[c] = products * inverse[c] + beta.value * scale_gradient[c];
      bias_gradient[c] = gradients + beta.value * bias_gradient[c];
      for_each([&](int n, int p) {
        const Number normal = (x(n, c, p) - mean[c]) * inverse[c];
        y(n, c, p) = scale[c] * normal + bias[c] + beta.value * y(n, c, p);
        dx(n, c, p) =
            scale[c] * inverse[c] *
                (dy(n, c, p) - (gradients + normal * inverse[c] * products) / double(count)) +
            beta.value * dx(n, c, p);
      });
    }
    for (const Tensor* tensor : {&y, &dx, &mean, &inverse, &running_mean, &running_variance,
                                 &scale_gradient, &bias_gradient})
      tensor->check("training", 10 * tolerance_of(real));
  }

  void infer() {
    Tensor added(type, per_channel, is_last), summed(type, per_channel, is_last);
    const Factor zero(real, 0);
    OK(cudnnBatchNormalizationForwardInference(
        dnn(), CUDNN_BATCHNORM_SPATIAL, one.at(), zero.at(), x.legacy(), x.at(), y.legacy(), y.at(),
        scale.legacy(), scale.at(), bias.at(), mean.at(), inverse.at(), kEpsilon));
    OK(cudnnAddTensor(dnn(), one.at(), added.legacy(), added.at(), one.at(), x.legacy(), x.at()));
    OK(cudnnConvolutionBackwardBias(dnn(), one.at(), dy.legacy(), dy.at(), one.at(),
                                    summed.legacy(), summed.at()));
    for (int c = 0; c < sizes[1]; ++c) {
      for_each([&](int n, int p) {
        y(n, c, p) = scale[c] * (x(n, c, p) - mean[c]) / std::sqrt(inverse[c] + kEpsilon) + bias[c];
        x(n, c, p) += added[c];
        summed[c] += dy(n, c, p);
      });
    }
    y.check("inference", 10 * tolerance_of(real));
    x.check("the sum with a bias");
    summed.check("the gradient of a bias");
  }
};

void one_case(int number) {
  constexpr Type kTypes[] = {CUDA_R_32F, CUDA_R_16F, CUDA_R_64F, CUDA_R_16BF};
  Case t(kTypes[number % 4]);
  describe("case %d, type %d, %s, %s", number, t.type, t.is_last ? "NHWC" : "NCHW",
           t.is_legacy ? "legacy" : "graph");
  t.is_legacy ? t.run_legacy() : t.run_graph();
  t.check_training();
  t.infer();
}

int main(int argc, char** argv) { return run_cases(argc, argv, one_case); }
