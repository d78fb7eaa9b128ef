#include "dnn/legacy_descriptors.h"

#include <algorithm>
#include <utility>

using namespace warpsim::standins;
using namespace warpsim::standins::dnn;

Tensor cudnnTensorStruct::at(const void* data) const {
  require_valid(!sizes.empty());
  return {type_of(type), sizes, strides, const_cast<void*>(data)};
}

namespace {

std::vector<Index> positive_list(const int* list, int count) {
  require_valid(list != nullptr && count > 0);
  require(count <= CUDNN_DIM_MAX, CUDNN_STATUS_NOT_SUPPORTED);
  require_valid(*std::min_element(list, list + count) > 0);
  return {list, list + count};
}

void require_type(cudnnDataType_t type) {
  require_valid(static_cast<unsigned>(type) <= CUDNN_DATA_FAST_FLOAT_FOR_FP8);
}

void set_strided(cudnnTensorStruct& tensor, cudnnDataType_t type, int rank, const int* sizes,
                 const int* strides) {
  require_type(type);
  tensor = {type, positive_list(sizes, rank), positive_list(strides, rank)};
}

void set_packed(cudnnTensorStruct& tensor, cudnnTensorFormat_t format, cudnnDataType_t type,
                int rank, const int* sizes) {
  require_type(type);
  require_valid(static_cast<unsigned>(format) <= CUDNN_TENSOR_NCHW_VECT_C);
  require_support(format != CUDNN_TENSOR_NCHW_VECT_C, "the format NCHW_VECT_C");
  tensor = {type, positive_list(sizes, rank), std::vector<Index>(rank)};
  Index stride = 1;
  const auto place = [&](int axis) {
    tensor.strides[axis] = std::exchange(stride, stride * sizes[axis]);
  };
  const bool is_channels_last = format == CUDNN_TENSOR_NHWC && rank > 1;
  if (is_channels_last) place(1);
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (axis != 1 || !is_channels_last) place(axis);
  }
}

template <class T>
void give_list(const std::vector<T>& list, int wanted, int* places) {
  require_valid(wanted >= 0);
  if (places != nullptr)
    std::copy_n(list.begin(), std::min<std::size_t>(wanted, list.size()), places);
}

template <class T>
void give_each(const std::vector<T>& list, std::initializer_list<int*> places) {
  require_valid(list.size() == places.size());
  for (std::size_t i = 0; i < list.size(); ++i) give_if_wanted(places.begin()[i], list[i]);
}

void give_bytes(const cudnnTensorStruct& descriptor, size_t* bytes) {
  const Tensor tensor = descriptor.at(nullptr);
  Index last = 0;
  for (int axis = 0; axis < tensor.rank(); ++axis)
    last += (tensor.sizes[axis] - 1) * tensor.strides[axis];
  given(bytes) = (last + 1) * bytes_of(tensor.type);
}

}  // namespace

#define LIFE_OF(Kind)                                                                  \
  cudnnStatus_t cudnnCreate##Kind##Descriptor(cudnn##Kind##Descriptor_t* descriptor) { \
    return call([=] {                                                                  \
      auto& place = given(descriptor);                                                 \
      place = new cudnn##Kind##Struct;                                                 \
    });                                                                                \
  }                                                                                    \
  cudnnStatus_t cudnnDestroy##Kind##Descriptor(cudnn##Kind##Descriptor_t descriptor) { \
    return call([=] { delete descriptor; });                                           \
  }

extern "C" {

LIFE_OF(Tensor)
LIFE_OF(Filter)
LIFE_OF(Convolution)
LIFE_OF(Activation)

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, cudnnDataType_t type,
                                         int rank, const int sizes[], const int strides[]) {
  return call([=] { set_strided(given(tensor), type, rank, sizes, strides); });
}

cudnnStatus_t cudnnSetTensorNdDescriptorEx(cudnnTensorDescriptor_t tensor,
                                           cudnnTensorFormat_t format, cudnnDataType_t type,
                                           int rank, const int sizes[]) {
  return call([=] { set_packed(given(tensor), format, type, rank, sizes); });
}

cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t tensor, cudnnTensorFormat_t format,
                                         cudnnDataType_t type, int n, int c, int h, int w) {
  return call([=] { set_packed(given(tensor), format, type, 4, std::array{n, c, h, w}.data()); });
}

cudnnStatus_t cudnnSetTensor4dDescriptorEx(cudnnTensorDescriptor_t tensor, cudnnDataType_t type,
                                           int n, int c, int h, int w, int n_stride, int c_stride,
                                           int h_stride, int w_stride) {
  return call([=] {
    set_strided(given(tensor), type, 4, std::array{n, c, h, w}.data(),
                std::array{n_stride, c_stride, h_stride, w_stride}.data());
  });
}

cudnnStatus_t cudnnGetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, int wanted,
                                         cudnnDataType_t* type, int* rank, int sizes[],
                                         int strides[]) {
  return call([=] {
    give_if_wanted(type, given(tensor).type);
    give_if_wanted(rank, tensor->sizes.size());
    give_list(tensor->sizes, wanted, sizes);
    give_list(tensor->strides, wanted, strides);
  });
}

cudnnStatus_t cudnnGetTensor4dDescriptor(cudnnTensorDescriptor_t tensor, cudnnDataType_t* type,
                                         int* n, int* c, int* h, int* w, int* n_stride,
                                         int* c_stride, int* h_stride, int* w_stride) {
  return call([=] {
    give_if_wanted(type, given(tensor).type);
    give_each(tensor->sizes, {n, c, h, w});
    give_each(tensor->strides, {n_stride, c_stride, h_stride, w_stride});
  });
}

cudnnStatus_t cudnnGetTensorSizeInBytes(cudnnTensorDescriptor_t tensor, size_t* bytes) {
  return call([=] { give_bytes(given(tensor), bytes); });
}

cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                         cudnnTensorFormat_t format, int rank, const int sizes[]) {
  return call([=] {
    set_packed(given(filter), format, type, rank, sizes);
    filter->format = format;
  });
}

cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                         cudnnTensorFormat_t format, int k, int c, int h, int w) {
  return cudnnSetFilterNdDescriptor(filter, type, format, 4, std::array{k, c, h, w}.data());
}

cudnnStatus_t cudnnGetFilterNdDescriptor(cudnnFilterDescriptor_t filter, int wanted,
                                         cudnnDataType_t* type, cudnnTensorFormat_t* format,
                                         int* rank, int sizes[]) {
  if (filter != nullptr) give_if_wanted(format, filter->format);
  return cudnnGetTensorNdDescriptor(filter, wanted, type, rank, sizes, nullptr);
}

cudnnStatus_t cudnnGetFilter4dDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t* type,
                                         cudnnTensorFormat_t* format, int* k, int* c, int* h,
                                         int* w) {
  if (filter != nullptr) give_if_wanted(format, filter->format);
  return cudnnGetTensor4dDescriptor(filter, type, k, c, h, w, nullptr, nullptr, nullptr, nullptr);
}

cudnnStatus_t cudnnGetFilterSizeInBytes(cudnnFilterDescriptor_t filter, size_t* bytes) {
  return cudnnGetTensorSizeInBytes(filter, bytes);
}

cudnnStatus_t cudnnSetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t convolution, int axes,
                                              const int padding[], const int steps[],
                                              const int dilations[], cudnnConvolutionMode_t mode,
                                              cudnnDataType_t compute) {
  return call([=] {
    require_type(compute);
    positive_list(steps, axes);
    positive_list(dilations, axes);
    require_valid(padding != nullptr && *std::min_element(padding, padding + axes) >= 0 &&
                  static_cast<unsigned>(mode) <= CUDNN_CROSS_CORRELATION);
    cudnnConvolutionStruct& all = given(convolution);
    all = {{padding, padding + axes},
           {steps, steps + axes},
           {dilations, dilations + axes},
           mode,
           compute,
           all.math,
           all.groups};
  });
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t convolution, int pad_h,
                                              int pad_w, int u, int v, int dilation_h,
                                              int dilation_w, cudnnConvolutionMode_t mode,
                                              cudnnDataType_t compute) {
  return cudnnSetConvolutionNdDescriptor(convolution, 2, std::array{pad_h, pad_w}.data(),
                                         std::array{u, v}.data(),
                                         std::array{dilation_h, dilation_w}.data(), mode, compute);
}

cudnnStatus_t cudnnGetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t convolution, int wanted,
                                              int* axes, int padding[], int steps[],
                                              int dilations[], cudnnConvolutionMode_t* mode,
                                              cudnnDataType_t* compute) {
  return call([=] {
    give_if_wanted(axes, given(convolution).padding.size());
    give_list(convolution->padding, wanted, padding);
    give_list(convolution->steps, wanted, steps);
    give_list(convolution->dilations, wanted, dilations);
    give_if_wanted(mode, convolution->mode);
    give_if_wanted(compute, convolution->compute);
  });
}

cudnnStatus_t cudnnGetConvolution2dDescriptor(cudnnConvolutionDescriptor_t convolution, int* pad_h,
                                              int* pad_w, int* u, int* v, int* dilation_h,
                                              int* dilation_w, cudnnConvolutionMode_t* mode,
                                              cudnnDataType_t* compute) {
  return call([=] {
    give_each(given(convolution).padding, {pad_h, pad_w});
    give_each(convolution->steps, {u, v});
    give_each(convolution->dilations, {dilation_h, dilation_w});
    give_if_wanted(mode, convolution->mode);
    give_if_wanted(compute, convolution->compute);
  });
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t convolution,
                                          cudnnMathType_t math) {
  return call([=] {
    require_valid(static_cast<unsigned>(math) <= CUDNN_FMA_MATH);
    given(convolution).math = math;
  });
}

cudnnStatus_t cudnnGetConvolutionMathType(cudnnConvolutionDescriptor_t convolution,
                                          cudnnMathType_t* math) {
  return call([=] { given(math) = given(convolution).math; });
}

cudnnStatus_t cudnnSetConvolutionGroupCount(cudnnConvolutionDescriptor_t convolution, int groups) {
  return call([=] {
    require_valid(groups > 0);
    given(convolution).groups = groups;
  });
}

cudnnStatus_t cudnnGetConvolutionGroupCount(cudnnConvolutionDescriptor_t convolution, int* groups) {
  return call([=] { given(groups) = given(convolution).groups; });
}

cudnnStatus_t cudnnSetActivationDescriptor(cudnnActivationDescriptor_t activation,
                                           cudnnActivationMode_t mode, cudnnNanPropagation_t nans,
                                           double coefficient) {
  return call([=] {
    require_valid(static_cast<unsigned>(mode) <= CUDNN_ACTIVATION_SWISH &&
                  static_cast<unsigned>(nans) <= CUDNN_PROPAGATE_NAN);
    given(activation) = {mode, nans, coefficient};
  });
}

cudnnStatus_t cudnnGetActivationDescriptor(cudnnActivationDescriptor_t activation,
                                           cudnnActivationMode_t* mode, cudnnNanPropagation_t* nans,
                                           double* coefficient) {
  return call([=] {
    give_if_wanted(mode, given(activation).mode);
    give_if_wanted(nans, activation->nans);
    give_if_wanted(coefficient, activation->coefficient);
  });
}

}  // extern "C"
