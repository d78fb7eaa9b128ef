// Tensors in either layout, with descriptors for both of cuDNN's interfaces.
#pragma once

#include <cudnn.h>

#include <numeric>

#include "reference.h"

using Sizes = std::vector<int64_t>;

inline cudnnHandle_t dnn() {
  static cudnnHandle_t handle = nullptr;
  if (handle == nullptr) OK(cudnnCreate(&handle));
  return handle;
}

inline cudnnDataType_t dnn_type(Type type) {
  return type == CUDA_R_16F    ? CUDNN_DATA_HALF
         : type == CUDA_R_16BF ? CUDNN_DATA_BFLOAT16
         : type == CUDA_R_32F  ? CUDNN_DATA_FLOAT
                               : CUDNN_DATA_DOUBLE;
}

inline Type arithmetic_of(Type type) { return type == CUDA_R_64F ? type : CUDA_R_32F; }

inline int64_t volume(const Sizes& sizes, int first = 0) {
  return std::accumulate(sizes.begin() + first, sizes.end(), int64_t{1}, std::multiplies<>());
}

// A descriptor of the graph interface. They are few, and never destroyed.
struct Node {
  explicit Node(cudnnBackendDescriptorType_t kind) {
    OK(cudnnBackendCreateDescriptor(kind, &handle));
  }

  template <class T>
  Node& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
            const std::vector<T>& values) {
    OK(cudnnBackendSetAttribute(handle, name, type, values.size(), values.data()));
    return *this;
  }
  template <class T>
  Node& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, T value) {
    return set(name, type, std::vector{value});
  }
  Node& set(cudnnBackendAttributeName_t name, const Node& child) {
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, child.handle);
  }
  Node& done() {
    OK(cudnnBackendFinalize(handle));
    return *this;
  }

  cudnnBackendDescriptor_t handle = nullptr;
};

struct Tensor : Array {
  Tensor(Type type, const Sizes& sizes, bool is_channels_last)
      : Array(type, volume(sizes)),
        sizes(sizes),
        strides(sizes.size()),
        format(cudnnTensorFormat_t(is_channels_last)) {
    int64_t stride = is_channels_last ? sizes[1] : 1;
    for (int axis = sizes.size() - 1; axis >= 0; --axis)
      strides[axis] =
          is_channels_last && axis == 1 ? 1 : std::exchange(stride, stride * sizes[axis]);
  }

  // `pixel` counts the places in space.
  Number& operator()(int64_t image, int64_t channel, int64_t pixel) {
    return values[image * strides[0] + channel * strides[1] + pixel * strides.back()];
  }
  int64_t pixels() const { return volume(sizes, 2); }

  cudnnTensorDescriptor_t legacy() const {
    cudnnTensorDescriptor_t descriptor = nullptr;
    OK(cudnnCreateTensorDescriptor(&descriptor));
    OK(cudnnSetTensorNdDescriptor(descriptor, dnn_type(type), sizes.size(), narrow(sizes).data(),
                                  narrow(strides).data()));
    return descriptor;
  }

  cudnnFilterDescriptor_t filter() const {
    cudnnFilterDescriptor_t descriptor = nullptr;
    OK(cudnnCreateFilterDescriptor(&descriptor));
    OK(cudnnSetFilterNdDescriptor(descriptor, dnn_type(type), format, sizes.size(),
                                  narrow(sizes).data()));
    return descriptor;
  }

  // Its number is its address, unless it is to stand for a virtual tensor of its shape.
  Node node(int64_t virtual_number = 0) const {
    return Node(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE,
             dnn_type(virtual_number != 0 ? arithmetic_of(type) : type))
        .set(CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, sizes)
        .set(CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, strides)
        .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64,
             virtual_number != 0 ? virtual_number : int64_t(at()))
        .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, int64_t{16})
        .set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN, char(!on_host.empty()))
        .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, char(virtual_number != 0))
        .done();
  }

  static std::vector<int> narrow(const Sizes& list) { return {list.begin(), list.end()}; }

  Sizes sizes, strides;
  cudnnTensorFormat_t format;
  std::vector<char> on_host;  // of a scalar that is passed by value
};

// With the first engine that the heuristic offers and that accepts it.
inline void execute(const std::vector<Node>& operations,
                    const std::vector<const Tensor*>& tensors) {
  std::vector<void*> handles, numbers, pointers;
  for (const Node& operation : operations) handles.push_back(operation.handle);
  for (const Tensor* tensor : tensors) {
    numbers.push_back(tensor->at());
    pointers.push_back(tensor->on_host.empty() ? tensor->at()
                                               : const_cast<char*>(tensor->on_host.data()));
  }
  Node graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR),
      heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  graph.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, dnn())
      .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR, handles)
      .done();
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, CUDNN_HEUR_MODE_A)
      .done();
  std::vector<void*> configurations(8);
  for (void*& each : configurations) each = Node(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).handle;
  int64_t count = 0, bytes = 0;
  OK(cudnnBackendGetAttribute(heuristic.handle, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                              CUDNN_TYPE_BACKEND_DESCRIPTOR, 8, &count, configurations.data()));
  for (int i = 0; i < count; ++i) {
    Node plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR), pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, dnn())
        .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, CUDNN_TYPE_BACKEND_DESCRIPTOR,
             configurations[i]);
    if (cudnnBackendFinalize(plan.handle) != CUDNN_STATUS_SUCCESS) continue;
    OK(cudnnBackendGetAttribute(plan.handle, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                                CUDNN_TYPE_INT64, 1, nullptr, &bytes));
    const Array workspace(CUDA_C_64F, bytes / 16 + 1);
    pack.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, numbers)
        .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, pointers)
        .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace.at())
        .done();
    OK(cudnnBackendExecute(dnn(), plan.handle, pack.handle));
    return;
  }
  expect(false, "no engine");
}
