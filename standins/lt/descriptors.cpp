#include "lt/descriptors.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>

using namespace warpsim::standins;
using namespace warpsim::standins::lt;
using blas::require_valid;

View Layout::view(const void* data, cublasOperation_t operation) const {
  require_support(order == CUBLASLT_ORDER_COL || order == CUBLASLT_ORDER_ROW,
                  "the cublasLtOrder_t {}", static_cast<int>(order));
  require_support(plane_offset == 0, "a planar complex matrix");
  blas::require_operation(operation);
  require_valid(lead >= static_cast<Index>(order == CUBLASLT_ORDER_COL ? rows : columns) &&
                batches >= 0);
  const View by_columns =
      blas::Batch{data, batch_stride, batch_mode == CUBLASLT_BATCH_MODE_POINTER_ARRAY}.view(
          lead, operation);
  return order == CUBLASLT_ORDER_COL ? by_columns : transposed(by_columns);
}

namespace {

using Bytes = std::span<std::byte>;

template <class T>
Bytes bytes(T& field) {
  return {reinterpret_cast<std::byte*>(&field), sizeof(T)};
}

// Each gives the attribute's place, or nothing if there is none.
Bytes field_of(Layout& layout, cublasLtMatrixLayoutAttribute_t attribute) {
  const Bytes fields[] = {
      bytes(layout.type),         bytes(layout.order),        bytes(layout.rows),
      bytes(layout.columns),      bytes(layout.lead),         bytes(layout.batches),
      bytes(layout.batch_stride), bytes(layout.plane_offset), bytes(layout.batch_mode)};
  return static_cast<unsigned>(attribute) < std::size(fields) ? fields[attribute] : Bytes();
}

Bytes field_of(Transform& transform, cublasLtMatrixTransformDescAttributes_t attribute) {
  const Bytes fields[] = {bytes(transform.scale_type), bytes(transform.pointer_mode),
                          bytes(transform.op_a), bytes(transform.op_b)};
  return static_cast<unsigned>(attribute) < std::size(fields) ? fields[attribute] : Bytes();
}

#define FIELD(name, field)     \
  case CUBLASLT_MATMUL_##name: \
    return bytes(of.field)

Bytes field_of(Matmul& of, cublasLtMatmulDescAttributes_t attribute) {
  switch (attribute) {
    FIELD(DESC_COMPUTE_TYPE, compute);
    FIELD(DESC_SCALE_TYPE, scale_type);
    FIELD(DESC_POINTER_MODE, pointer_mode);
    FIELD(DESC_TRANSA, op_a);
    FIELD(DESC_TRANSB, op_b);
    FIELD(DESC_TRANSC, op_c);
    FIELD(DESC_FILL_MODE, fill);
    FIELD(DESC_EPILOGUE, epilogue);
    FIELD(DESC_BIAS_POINTER, bias);
    FIELD(DESC_BIAS_BATCH_STRIDE, bias_batch_stride);
    FIELD(DESC_EPILOGUE_AUX_POINTER, auxiliary);
    FIELD(DESC_EPILOGUE_AUX_LD, auxiliary_lead);
    FIELD(DESC_EPILOGUE_AUX_BATCH_STRIDE, auxiliary_batch_stride);
    FIELD(DESC_ALPHA_VECTOR_BATCH_STRIDE, alpha_batch_stride);
    FIELD(DESC_SM_COUNT_TARGET, sm_target);
    FIELD(DESC_A_SCALE_POINTER, a_scale);
    FIELD(DESC_B_SCALE_POINTER, b_scale);
    FIELD(DESC_C_SCALE_POINTER, c_scale);
    FIELD(DESC_D_SCALE_POINTER, d_scale);
    FIELD(DESC_AMAX_D_POINTER, d_maximum);
    FIELD(DESC_EPILOGUE_AUX_DATA_TYPE, auxiliary_type);
    FIELD(DESC_EPILOGUE_AUX_SCALE_POINTER, auxiliary_scale);
    FIELD(DESC_EPILOGUE_AUX_AMAX_POINTER, auxiliary_maximum);
    FIELD(DESC_FAST_ACCUM, accumulates_fast);
    FIELD(DESC_BIAS_DATA_TYPE, bias_type);
    FIELD(DESC_A_SCALE_MODE, a_scale_mode);
    FIELD(DESC_B_SCALE_MODE, b_scale_mode);
    default:
      require_support(attribute < CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE ||
                          attribute > CUBLASLT_MATMUL_DESC_EMULATION_DESCRIPTOR,
                      "the cublasLtMatmulDescAttributes_t {}", static_cast<int>(attribute));
      return {};
  }
}

Bytes field_of(Preference& of, cublasLtMatmulPreferenceAttributes_t attribute) {
  switch (attribute) {
    FIELD(PREF_SEARCH_MODE, search);
    FIELD(PREF_MAX_WORKSPACE_BYTES, workspace_bytes);
    FIELD(PREF_REDUCTION_SCHEME_MASK, reduction_schemes);
    FIELD(PREF_MIN_ALIGNMENT_A_BYTES, a_alignment);
    FIELD(PREF_MIN_ALIGNMENT_B_BYTES, b_alignment);
    FIELD(PREF_MIN_ALIGNMENT_C_BYTES, c_alignment);
    FIELD(PREF_MIN_ALIGNMENT_D_BYTES, d_alignment);
    FIELD(PREF_MAX_WAVES_COUNT, most_waves);
    FIELD(PREF_IMPL_MASK, implementations);
    default:
      return {};
  }
}

// What a program can read of an algorithm. Our tiles and stages have no number in NVIDIA's lists,
// where 0 means "undefined".
struct Configuration {
  std::int32_t engine;
  std::int32_t splits;
  cublasLtReductionScheme_t reduction;
  std::uint32_t undefined = 0;
  std::uint16_t undefined_shape = 0;
};

Bytes field_of(Configuration& of, cublasLtMatmulAlgoConfigAttributes_t attribute) {
  const Bytes fields[] = {
      bytes(of.engine),    bytes(of.undefined),       bytes(of.splits),
      bytes(of.reduction), bytes(of.undefined),       bytes(of.undefined),
      bytes(of.undefined), bytes(of.undefined_shape), bytes(of.undefined_shape)};
  return static_cast<unsigned>(attribute) < std::size(fields) ? fields[attribute] : Bytes();
}

template <class Body>
cublasStatus_t checked(Body body) {
  return guarded<cublasStatus_t>(blas::kLibrary, body);
}

template <class Opaque, class T>
cublasStatus_t initialise(Opaque* descriptor, size_t size, const T& value) {
  return checked([&] {
    require(size >= sizeof(T), CUBLAS_STATUS_ALLOC_FAILED);
    inside<T>(descriptor) = value;
  });
}

template <class Opaque, class T>
cublasStatus_t create(Opaque** descriptor, const T& value) {
  return checked([&] {
    require_valid(descriptor != nullptr);
    inside<T>(*descriptor = new Opaque) = value;
  });
}

template <class T, class Opaque, class Attribute>
cublasStatus_t set(Opaque* descriptor, Attribute attribute, const void* value, size_t size) {
  return checked([&] {
    const Bytes field = field_of(inside<T>(descriptor), attribute);
    require_valid(value != nullptr && size != 0 && size == field.size());
    std::memcpy(field.data(), value, size);
  });
}

// With a size of 0 it gives only the size that is needed.
template <class T, class Opaque, class Attribute>
cublasStatus_t get(Opaque* descriptor, Attribute attribute, void* value, size_t size,
                   size_t* written) {
  return checked([&] {
    const Bytes field = field_of(inside<T>(descriptor), attribute);
    require_valid(!field.empty() &&
                  (size == 0 ? written != nullptr : value != nullptr && size == field.size()));
    if (written != nullptr) *written = field.size();
    if (size != 0) std::memcpy(value, field.data(), size);
  });
}

}  // namespace

#define DESCRIPTOR(Name, T, Attribute)                                                            \
  cublasStatus_t cublasLt##Name##Destroy(cublasLt##Name##_t descriptor) {                         \
    delete descriptor;                                                                            \
    return CUBLAS_STATUS_SUCCESS;                                                                 \
  }                                                                                               \
  cublasStatus_t cublasLt##Name##SetAttribute(cublasLt##Name##_t descriptor, Attribute attribute, \
                                              const void* value, size_t size) {                   \
    return set<T>(descriptor, attribute, value, size);                                            \
  }                                                                                               \
  cublasStatus_t cublasLt##Name##GetAttribute(cublasLt##Name##_t descriptor, Attribute attribute, \
                                              void* value, size_t size, size_t* written) {        \
    return get<T>(descriptor, attribute, value, size, written);                                   \
  }

extern "C" {

DESCRIPTOR(MatrixLayout, Layout, cublasLtMatrixLayoutAttribute_t)
DESCRIPTOR(MatmulDesc, Matmul, cublasLtMatmulDescAttributes_t)
DESCRIPTOR(MatrixTransformDesc, Transform, cublasLtMatrixTransformDescAttributes_t)
DESCRIPTOR(MatmulPreference, Preference, cublasLtMatmulPreferenceAttributes_t)

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, Type type, uint64_t rows,
                                          uint64_t columns, int64_t lead) {
  return create(layout, Layout{.type = type, .rows = rows, .columns = columns, .lead = lead});
}

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t layout, size_t size,
                                                 Type type, uint64_t rows, uint64_t columns,
                                                 int64_t lead) {
  return initialise(layout, size,
                    Layout{.type = type, .rows = rows, .columns = columns, .lead = lead});
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* matmul, cublasComputeType_t compute,
                                        Type scale_type) {
  return create(matmul, Matmul{compute, scale_type});
}

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t matmul, size_t size,
                                               cublasComputeType_t compute, Type scale_type) {
  return initialise(matmul, size, Matmul{compute, scale_type});
}

cublasStatus_t cublasLtMatrixTransformDescCreate(cublasLtMatrixTransformDesc_t* transform,
                                                 Type scale_type) {
  return create(transform, Transform{scale_type});
}

cublasStatus_t cublasLtMatrixTransformDescInit_internal(cublasLtMatrixTransformDesc_t transform,
                                                        size_t size, Type scale_type) {
  return initialise(transform, size, Transform{scale_type});
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return create(preference, Preference{});
}

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t preference,
                                                     size_t size) {
  return initialise(preference, size, Preference{});
}

cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t* algorithm,
                                                    cublasLtMatmulAlgoConfigAttributes_t attribute,
                                                    void* value, size_t size, size_t* written) {
  if (algorithm == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  const Algorithm& chosen = inside<const Algorithm>(algorithm);
  Configuration configuration{
      chosen.engine, chosen.splits,
      chosen.splits == 1 ? CUBLASLT_REDUCTION_SCHEME_NONE : CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE};
  return get<Configuration>(&configuration, attribute, value, size, written);
}

}  // extern "C"
