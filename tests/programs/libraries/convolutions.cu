// Random convolutions and their gradients, through both of cuDNN's interfaces, against the host.
#include "tensors.h"

enum Pass { kForward, kBackwardData, kBackwardFilter, kFused };

struct Geometry {
  Geometry() {
    const bool is_pointwise = between(0, 2) == 0, is_plain = is_pointwise && between(0, 2) != 0;
    for (int axis = 0; axis < space; ++axis) {
      const int taps = is_pointwise ? 1 : between(1, space == 3 ? 3 : 4);
      steps.push_back(is_plain ? 1 : one_of({1, 1, 1, 2, 3})),
          dilations.push_back(one_of({1, 1, 2})), padding.push_back(between(0, taps - 1));
      const int reach = (taps - 1) * dilations.back() + 1;
      x.push_back(is_plain && space == 2 ? 4 * between(1, 3)
                                         : reach + between(0, space == 3 ? 4 : 11));
      w.push_back(taps);
      y.push_back((x.back() + 2 * padding.back() - reach) / steps.back() + 1);
    }
  }

  // The pixel of x under a tap; -1 in the padding.
  int64_t source(int64_t pixel, int64_t tap) const {
    int64_t found = 0, unit = 1;
    for (int axis = space - 1; axis >= 0;
         pixel /= y[2 + axis], tap /= w[2 + axis], unit *= x[2 + axis], --axis) {
      const int64_t own_tap = flips ? w[2 + axis] - 1 - tap % w[2 + axis] : tap % w[2 + axis];
      const int64_t place =
          pixel % y[2 + axis] * steps[axis] - padding[axis] + own_tap * dilations[axis];
      if (place < 0 || place >= x[2 + axis]) return -1;
      found += place * unit;
    }
    return found;
  }

  int space = one_of({2, 2, 2, 3}), images = between(1, 3), groups = one_of({1, 1, 1, 2, 8});
  int inputs = groups == 8 ? between(1, 2) : one_of({3, 20, 64, 64, 96}),
      outputs = groups == 8 ? between(1, 2) : one_of({5, 32, 64, 72});
  bool flips = between(0, 4) == 0;
  Sizes x{images, groups*inputs}, w{groups * outputs, inputs}, y{images, groups*outputs}, padding,
      steps, dilations;
};

struct Case : Geometry {
  Case(Type type, Pass pass) : type(type), pass(pass) {}

  Type type;
  Pass pass;
  bool is_last = between(0, 1);
  Tensor tx{type, x, is_last}, tw{type, w, is_last}, ty{type, y, is_last}, addend{type, y, is_last};
  Tensor bias{type, space == 2 ? Sizes{1, y[1], 1, 1} : Sizes{1, y[1], 1, 1, 1}, is_last};
  Factor alpha{arithmetic_of(type), pass == kFused ? 1 : one_of({1.0, 0.5})},
      beta{arithmetic_of(type), one_of({0.0, 0.0, 2.0})};
  cudnnConvolutionMode_t mode = flips ? CUDNN_CONVOLUTION : CUDNN_CROSS_CORRELATION;

  void check() {
    Tensor& result = pass == kBackwardData ? tx : pass == kBackwardFilter ? tw : ty;
    if (pass == kFused) result.values = addend.values;
    for (Number& value : result.values) value *= beta.value;
    for (int64_t pixel = 0; pixel < ty.pixels(); ++pixel) {
      for (int64_t tap = 0; tap < tw.pixels(); ++tap) {
        const int64_t from = source(pixel, tap);
        for (int i = 0; from >= 0 && i < images * y[1]; ++i) {
          for (int c = 0, n = i / y[1], k = i % y[1]; c < inputs; ++c) {
            Number &a = tx(n, k / outputs * inputs + c, from), &b = tw(k, c, tap),
                   &d = ty(n, k, pixel);
            (pass == kBackwardData     ? a
             : pass == kBackwardFilter ? b
                                       : d) += alpha.value.real() *
                                               (pass == kBackwardData ? d : a).real() *
                                               (pass == kBackwardFilter ? d : b).real();
          }
        }
      }
      for (int i = 0; pass == kFused && i < images * y[1]; ++i) {
        Number& value = ty(i / y[1], i % y[1], pixel);
        value = std::max((value + bias[i % y[1]]).real(), 0.0);
      }
    }
    result.check("the result");
  }

  void run_legacy() {
    cudnnConvolutionDescriptor_t how;
    cudnnActivationDescriptor_t relu;
    OK(cudnnCreateConvolutionDescriptor(&how) || cudnnCreateActivationDescriptor(&relu));
    OK(cudnnSetConvolutionNdDescriptor(
        how, space, Tensor::narrow(padding).data(), Tensor::narrow(steps).data(),
        Tensor::narrow(dilations).data(), mode, dnn_type(arithmetic_of(type))));
    OK(cudnnSetConvolutionGroupCount(how, groups));
    OK(cudnnSetConvolutionMathType(
        how, one_of({CUDNN_TENSOR_OP_MATH, CUDNN_TENSOR_OP_MATH, CUDNN_FMA_MATH})));
    OK(cudnnSetActivationDescriptor(relu, CUDNN_ACTIVATION_RELU, CUDNN_PROPAGATE_NAN, 0));
    int count = 0;
    if (pass == kBackwardData) {
      cudnnConvolutionBwdDataAlgoPerf_t best{};
      OK(cudnnGetConvolutionBackwardDataAlgorithm_v7(dnn(), tw.filter(), ty.legacy(), how,
                                                     tx.legacy(), 1, &count, &best));
      const Array room(CUDA_C_64F, best.memory / 16 + 1);
      OK(cudnnConvolutionBackwardData(dnn(), alpha.at(), tw.filter(), tw.at(), ty.legacy(), ty.at(),
                                      how, best.algo, room.at(), best.memory, beta.at(),
                                      tx.legacy(), tx.at()));
    } else if (pass == kBackwardFilter) {
      cudnnConvolutionBwdFilterAlgoPerf_t best{};
      OK(cudnnGetConvolutionBackwardFilterAlgorithm_v7(dnn(), tx.legacy(), ty.legacy(), how,
                                                       tw.filter(), 1, &count, &best));
      const Array room(CUDA_C_64F, best.memory / 16 + 1);
      OK(cudnnConvolutionBackwardFilter(dnn(), alpha.at(), tx.legacy(), tx.at(), ty.legacy(),
                                        ty.at(), how, best.algo, room.at(), best.memory, beta.at(),
                                        tw.filter(), tw.at()));
    } else {
      cudnnConvolutionFwdAlgoPerf_t best{};
      OK(cudnnGetConvolutionForwardAlgorithm_v7(dnn(), tx.legacy(), tw.filter(), how, ty.legacy(),
                                                1, &count, &best));
      const Array room(CUDA_C_64F, best.memory / 16 + 1);
      if (pass == kForward) {
        OK(cudnnConvolutionForward(dnn(), alpha.at(), tx.legacy(), tx.at(), tw.filter(), tw.at(),
                                   how, best.algo, room.at(), best.memory, beta.at(), ty.legacy(),
                                   ty.at()));
      } else {
        OK(cudnnConvolutionBiasActivationForward(
            dnn(), alpha.at(), tx.legacy(), tx.at(), tw.filter(), tw.at(), how, best.algo,
            room.at(), best.memory, beta.at(), addend.legacy(), addend.at(), bias.legacy(),
            bias.at(), relu, ty.legacy(), ty.at()));
      }
    }
  }

  Node& set_factor(Node& node, int name, Number value) const {
    const auto attribute = cudnnBackendAttributeName_t(name);
    return type == CUDA_R_64F ? node.set(attribute, CUDNN_TYPE_DOUBLE, value.real())
                              : node.set(attribute, CUDNN_TYPE_FLOAT, float(value.real()));
  }

  Node pointwise(cudnnPointwiseMode_t kind, const Node& in, const Tensor* other, Number factor,
                 const Node& out) const {
    Node how(CUDNN_BACKEND_POINTWISE_DESCRIPTOR),
        operation(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
    how.set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, kind)
        .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, dnn_type(arithmetic_of(type)))
        .done();
    operation.set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, how)
        .set(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, in)
        .set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, out);
    if (other != nullptr)
      set_factor(operation, CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, factor)
          .set(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, other->node());
    return operation.done();
  }

  void run_graph() {
    Node how(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
    how.set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, dnn_type(arithmetic_of(type)))
        .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, mode)
        .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, int64_t{space})
        .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, padding)
        .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, padding)
        .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, steps)
        .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, dilations)
        .done();
    Node operation(
        pass == kBackwardData     ? CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR
        : pass == kBackwardFilter ? CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR
                                  : CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR);
    // Each pass has six attributes, in the same order.
    int name = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA + pass % 3 * 6;
    set_factor(operation, name++, alpha.value);
    set_factor(operation, name++, pass == kFused ? 0 : beta.value);
    for (const Node& node : {how, tw.node(), tx.node(), ty.node(pass == kFused)})
      operation.set(cudnnBackendAttributeName_t(name++), node);
    if (pass != kFused) return execute({operation.done()}, {&tx, &tw, &ty});
    execute({operation.done(),
             pointwise(CUDNN_POINTWISE_ADD, ty.node(1), &addend, beta.value, ty.node(2)),
             pointwise(CUDNN_POINTWISE_ADD, ty.node(2), &bias, 1, ty.node(3)),
             pointwise(CUDNN_POINTWISE_RELU_FWD, ty.node(3), nullptr, 1, ty.node())},
            {&tx, &tw, &ty, &addend, &bias});
  }
};

void one_case(int number) {
  constexpr Type kTypes[] = {CUDA_R_16F, CUDA_R_32F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_64F};
  Case t(kTypes[number % 5], Pass(number % 4));
  const bool is_legacy = between(0, 1);
  describe("case %d, pass %d of type %d, %d groups of %d to %d, %d axes, %s, %s", number, t.pass,
           t.type, t.groups, t.inputs, t.outputs, t.space, t.is_last ? "NHWC" : "NCHW",
           is_legacy ? "legacy" : "graph");
  is_legacy ? t.run_legacy() : t.run_graph();
  t.check();
}

int main(int argc, char** argv) { return run_cases(argc, argv, one_case); }
