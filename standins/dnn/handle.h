// What all of cuDNN's entry points share.
#pragma once

#include "dnn/tensor.h"

struct cudnnContext {  // NOLINT(readability-identifier-naming)
  CUstream stream = nullptr;
};

namespace warpsim::standins::dnn {

template <class Body>
cudnnStatus_t call(Body body) {
  return guarded<cudnnStatus_t>(kLibrary, body);
}

// A handle, a descriptor, or a place for a result.
template <class T>
T& given(T* pointer) {
  require_valid(pointer != nullptr);
  return *pointer;
}

template <class T>
void give_if_wanted(T* place, std::type_identity_t<T> value) {
  if (place != nullptr) *place = value;
}

}  // namespace warpsim::standins::dnn
