// Launches one of CUTLASS's operations.
#pragma once

#include "cases.h"

template <class Operation>
void launch(const typename Operation::Arguments& arguments) {
  DeviceBuffer<char> workspace(Operation::get_workspace_size(arguments) + 1);
  Operation operation;
  CUDA_CHECK(cudaError_t(operation.can_implement(arguments)));
  CUDA_CHECK(cudaError_t(operation(arguments, workspace.ptr)));
  finish_kernels();
}
