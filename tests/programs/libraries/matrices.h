// Batches of matrices with random leading dimensions, strides and alignment.
#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>

#include "reference.h"

// `rows` and `columns` are those of op(matrix).
struct Matrices {
  Matrices(Type type, int rows, int columns, int batches, cublasOperation_t operation, bool is_tidy,
           bool by_rows = false)
      : operation(operation),
        by_rows(by_rows),
        batches(batches),
        stored_rows(operation == CUBLAS_OP_N ? rows : columns),
        stored_columns(operation == CUBLAS_OP_N ? columns : rows),
        lead(is_tidy
                 ? ((by_rows ? stored_columns : stored_rows) + 15) / 16 * 16 + 16 * between(0, 1)
                 : (by_rows ? stored_columns : stored_rows) + between(0, 3)),
        stride(lead * (by_rows ? stored_rows : stored_columns) +
               (is_tidy ? 16 : 1) * between(0, 2)),
        array(type, stride * batches, is_tidy ? 0 : between(0, 3)) {}

  Number& stored(int batch, int row, int column) {
    return array[batch * stride + (by_rows ? row * lead + column : column * lead + row)];
  }
  Number operator()(int batch, int row, int column) {
    if (operation == CUBLAS_OP_N) return stored(batch, row, column);
    return operation == CUBLAS_OP_T ? stored(batch, column, row)
                                    : std::conj(stored(batch, column, row));
  }

  // An array of pointers on the GPU.
  template <class T = void>
  T** pointers() {
    std::vector<void*> each;
    for (int batch = 0; batch < batches; ++batch) each.push_back(array.at(batch * stride));
    OK(cudaMemcpy(table.at(), each.data(), batches * sizeof(void*), cudaMemcpyHostToDevice));
    return table.at<T*>();
  }

  cublasLtMatrixLayout_t layout() {
    const cublasLtOrder_t order = by_rows ? CUBLASLT_ORDER_ROW : CUBLASLT_ORDER_COL;
    OK(cublasLtMatrixLayoutInit(&opaque, array.type, stored_rows, stored_columns, lead));
    OK(cublasLtMatrixLayoutSetAttribute(&opaque, CUBLASLT_MATRIX_LAYOUT_ORDER, &order,
                                        sizeof order));
    OK(cublasLtMatrixLayoutSetAttribute(&opaque, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batches,
                                        sizeof batches));
    OK(cublasLtMatrixLayoutSetAttribute(&opaque, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                        &stride, sizeof stride));
    return &opaque;
  }

  cublasOperation_t operation;
  bool by_rows;
  int batches, stored_rows, stored_columns;
  long long lead, stride;
  Array array;
  Array table{CUDA_R_64F, size_t(batches)};
  cublasLtMatrixLayoutOpaque_t opaque;
};

inline Number dot(Matrices& a, Matrices& b, int batch, int row, int column, int depth) {
  Number sum = 0;
  for (int k = 0; k < depth; ++k) sum += a(batch, row, k) * b(batch, k, column);
  return sum;
}

inline cublasOperation_t any_operation(Type type) {
  return cublasOperation_t(between(0, is_complex(type) ? 2 : 1));
}

inline cublasHandle_t blas() {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) OK(cublasCreate(&handle));
  return handle;
}
