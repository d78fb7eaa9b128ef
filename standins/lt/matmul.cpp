// cublasLtMatmul, and the algorithms that it offers: these are the plans of gemm/, by their rank.
#include <algorithm>

#include "blas/precision.h"
#include "gemm/multiply.h"
#include "lt/descriptors.h"
#include "tensor/sum.h"

using namespace warpsim;
using namespace warpsim::standins;
using namespace warpsim::standins::lt;
using blas::require_valid;

namespace {

struct Operands {
  const void* a;
  const void* b;
  const void* c;
  void* d;
  const Layout& a_layout;
  const Layout& b_layout;
  const Layout& c_layout;
  const Layout& d_layout;
};

// The parts that the numbers of cublasLtEpilogue_t are sums of.
constexpr int kRelu = 2;
constexpr int kBias = 4;
constexpr int kReluGradient = 8;
constexpr int kBiasGradient = 16;
constexpr int kGelu = 32;
constexpr int kGeluGradient = 64;
constexpr int kAuxiliary = 128;

std::pair<Index, Index> shape_of(const Layout& layout, cublasOperation_t operation) {
  return operation == CUBLAS_OP_N ? std::pair(layout.rows, layout.columns)
                                  : std::pair(layout.columns, layout.rows);
}

void add_epilogue(Product& product, const Matmul& matmul) {
  constexpr cublasLtEpilogue_t kKnown[] = {
      CUBLASLT_EPILOGUE_DEFAULT,  CUBLASLT_EPILOGUE_RELU,        CUBLASLT_EPILOGUE_RELU_AUX,
      CUBLASLT_EPILOGUE_BIAS,     CUBLASLT_EPILOGUE_RELU_BIAS,   CUBLASLT_EPILOGUE_RELU_AUX_BIAS,
      CUBLASLT_EPILOGUE_DRELU,    CUBLASLT_EPILOGUE_DRELU_BGRAD, CUBLASLT_EPILOGUE_GELU,
      CUBLASLT_EPILOGUE_GELU_AUX, CUBLASLT_EPILOGUE_GELU_BIAS,   CUBLASLT_EPILOGUE_GELU_AUX_BIAS,
      CUBLASLT_EPILOGUE_DGELU,    CUBLASLT_EPILOGUE_DGELU_BGRAD, CUBLASLT_EPILOGUE_BGRADA,
      CUBLASLT_EPILOGUE_BGRADB};
  const int bits = matmul.epilogue;
  require_valid(std::ranges::count(kKnown, matmul.epilogue) != 0);
  if (matmul.epilogue == CUBLASLT_EPILOGUE_DEFAULT) return;
  require_support(!is_complex(product.d_type) && product.scale != CUDA_R_32I, "an epilogue for {}",
                  name_of(product.d_type));
  product.activation = (bits & kRelu) != 0           ? Activation::kRelu
                       : (bits & kGelu) != 0         ? Activation::kGelu
                       : (bits & kReluGradient) != 0 ? Activation::kReluGradient
                       : (bits & kGeluGradient) != 0 ? Activation::kGeluGradient
                                                     : Activation::kNone;
  const Type usual_bias = product.d_type == CUDA_R_8I           ? CUDA_R_32F
                          : !is_eight_bit_float(product.a.type) ? product.d_type
                          : product.c_type == CUDA_R_16F        ? CUDA_R_16F
                                                                : CUDA_R_16BF;
  product.has_bias = (bits & kBias) != 0;
  product.bias_type =
      matmul.bias_type == Matmul::kUnset ? usual_bias : static_cast<Type>(matmul.bias_type);
  product.output.bias = {matmul.bias, 1, 0, matmul.bias_batch_stride};
  product.has_auxiliary = (bits & kAuxiliary) != 0;
  if (!product.has_auxiliary) return;
  const bool is_mask = (bits & (kRelu | kReluGradient)) != 0;
  require_support(
      matmul.auxiliary_lead >= product.rows && matmul.auxiliary_lead % (is_mask ? 128 : 8) == 0,
      "an auxiliary matrix whose leading dimension is too short, or no multiple of {},",
      is_mask ? 128 : 8);
  // The vectors that suit an auxiliary matrix of bytes suit one of bits.
  product.auxiliary_type = is_mask ? CUDA_R_8I
                           : matmul.auxiliary_type == Matmul::kUnset
                               ? product.c_type
                               : static_cast<Type>(matmul.auxiliary_type);
  product.output.auxiliary = {matmul.auxiliary, 1, matmul.auxiliary_lead,
                              matmul.auxiliary_batch_stride};
}

void add_scales(Product& product, const Matmul& matmul) {
  kernels::Output& out = product.output;
  out.c_scale = matmul.c_scale;
  out.d_scale = matmul.d_scale;
  out.auxiliary_scale = matmul.auxiliary_scale;
  out.d_maximum = matmul.d_maximum;
  out.auxiliary_maximum = matmul.auxiliary_maximum;
  const std::initializer_list<const void*> all = {
      matmul.a_scale,      matmul.b_scale, out.c_scale,          out.d_scale,
      out.auxiliary_scale, out.d_maximum,  out.auxiliary_maximum};
  require_valid(is_eight_bit_float(product.a.type) ||
                std::ranges::count(all, nullptr) == std::ssize(all));
  // NVIDIA's library scales only what it narrows to eight bits.
  if (!is_eight_bit_float(product.d_type)) out.d_scale = nullptr;
  for (int i = 0; i < 2; ++i) {
    float* scale = i == 0 ? matmul.a_scale : matmul.b_scale;
    const cublasLtMatmulMatrixScale_t mode = i == 0 ? matmul.a_scale_mode : matmul.b_scale_mode;
    if (mode == CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F) {
      out.scales[i] = scale;
    } else {
      require_support(mode == CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F &&
                          matmul.pointer_mode <= CUBLASLT_POINTER_MODE_DEVICE,
                      "the cublasLtMatmulMatrixScale_t {}", static_cast<int>(mode));
      out.factors[i] = {scale, 1 - i, i};
    }
  }
}

void add_scalars(Product& product, const Matmul& matmul, const void* alpha, const void* beta) {
  const cublasLtPointerMode_t mode = matmul.pointer_mode;
  kernels::Output& out = product.output;
  const auto scalar = [&](const void* pointer) {
    require_valid(pointer != nullptr);
    return scalar_at(pointer, mode == CUBLASLT_POINTER_MODE_DEVICE, product.stored_scalar,
                     product.scale);
  };
  if (mode <= CUBLASLT_POINTER_MODE_DEVICE) {
    out.alpha = scalar(alpha);
  } else {
    require_valid(alpha != nullptr);
    out.factors[0] = {const_cast<void*>(alpha), 1, 0, matmul.alpha_batch_stride};
  }
  if (mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR) {
    require_valid(beta != nullptr);
    out.beta = scalar_of(1, product.scale);
    out.betas = {const_cast<void*>(beta), 1, 0};
  } else if (mode != CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO) {
    out.beta = scalar(beta);
  }
}

Product product_of(const Matmul& matmul, const Operands& given, const Gpu& gpu) {
  const auto [m, k] = shape_of(given.a_layout, matmul.op_a);
  const Index n = shape_of(given.b_layout, matmul.op_b).second;
  require_valid(shape_of(given.b_layout, matmul.op_b).first == k &&
                shape_of(given.c_layout, matmul.op_c) == std::pair(m, n) &&
                shape_of(given.d_layout, CUBLAS_OP_N) == std::pair(m, n));
  require_valid(static_cast<unsigned>(matmul.pointer_mode) <=
                    CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST &&
                matmul.sm_target >= 0);
  for (const Layout* layout : {&given.a_layout, &given.b_layout, &given.c_layout})
    require_valid(layout->batches == given.d_layout.batches);
  require_valid(given.a_layout.type == given.b_layout.type ||
                is_eight_bit_float(given.a_layout.type));
  const Type usual_scale = blas::scalar_type_of(matmul.compute, given.d_layout.type);
  require_valid(matmul.scale_type == usual_scale ||
                (usual_scale == CUDA_R_32I && matmul.scale_type == CUDA_R_32F));
  require_support(matmul.op_c == CUBLAS_OP_N, "a transposed C");
  require_support(matmul.fill == CUBLAS_FILL_MODE_FULL, "a triangular output");
  Product product = Product::plain(
      m, n, k,
      {given.a_layout.view(given.a, matmul.op_a), given.a_layout.type, matmul.op_a == CUBLAS_OP_C},
      {transposed(given.b_layout.view(given.b, matmul.op_b)), given.b_layout.type,
       matmul.op_b == CUBLAS_OP_C},
      given.d_layout.view(given.d));
  product.batches = given.d_layout.batches;
  product.output.c = given.c_layout.view(given.c);
  product.c_type = given.c_layout.type;
  product.d_type = given.d_layout.type;
  product.accumulates_fast = matmul.accumulates_fast != 0;
  blas::set_precision(product, matmul.compute, matmul.scale_type, gpu);
  product.output.alpha = scalar_of(1, product.scale);
  add_epilogue(product, matmul);
  add_scales(product, matmul);
  return product;
}

void sum_bias_gradient(Queue& queue, const Matmul& matmul, const Product& product) {
  const auto sum = [&](const View& from, Type type, Index rows, Index columns, const float* scale) {
    require_valid(matmul.bias != nullptr);
    sum_rows(queue, product.output.bias, product.bias_type, from, type, rows, columns,
             product.batches, scale);
  };
  if (matmul.epilogue == CUBLASLT_EPILOGUE_BGRADA)
    sum(product.a.view, product.a.type, product.rows, product.depth, product.output.scales[0]);
  if (matmul.epilogue == CUBLASLT_EPILOGUE_BGRADB)
    sum(product.b.view, product.b.type, product.columns, product.depth, product.output.scales[1]);
  if ((matmul.epilogue & kBiasGradient) == 0) return;
  require_support(!is_eight_bit_float(product.d_type),
                  "the gradient of a bias from an output of eight bits");
  sum(product.output.d, product.d_type, product.rows, product.columns, nullptr);
}

Gpu limited(Gpu gpu, const Matmul& matmul) {
  if (matmul.sm_target > 0) gpu.sms = std::min(gpu.sms, matmul.sm_target);
  return gpu;
}

// For a question that comes without pointers. Each stands for any that is as well aligned.
Product supposed_product(const Matmul& matmul, const std::array<cublasLtMatrixLayout_t, 4>& layouts,
                         const Preference& preference, const Gpu& gpu) {
  return product_of(matmul,
                    {moved(nullptr, preference.a_alignment), moved(nullptr, preference.b_alignment),
                     moved(nullptr, preference.c_alignment), moved(nullptr, preference.d_alignment),
                     inside<Layout>(layouts[0]), inside<Layout>(layouts[1]),
                     inside<Layout>(layouts[2]), inside<Layout>(layouts[3])},
                    gpu);
}

std::vector<Plan> plans_or_none(const Product& product, const Gpu& gpu, Index workspace_bytes) {
  if (std::min({product.rows, product.columns, product.depth, product.batches}) == 0)
    return {Plan{Plan::Engine::kFma, {1, 1}}};
  return plans_for(product, gpu, workspace_bytes);
}

float waves_of(const Plan& plan, const Product& given, const Gpu& gpu) {
  const Product product = plan.is_transposed ? given.transposed() : given;
  return static_cast<float>(plan.blocks(product)) / (gpu.sms * plan.blocks_per_sm);
}

bool is_preferred(const Plan& plan, const Product& product, const Preference& preference,
                  const Gpu& gpu) {
  const std::uint64_t unit = plan.engine <= Plan::Engine::kFma ? CUBLASLT_NUMERICAL_IMPL_FLAGS_FMA
                             : product.sum == CUDA_R_32I       ? CUBLASLT_NUMERICAL_IMPL_FLAGS_IMMA
                             : product.sum == CUDA_R_64F       ? CUBLASLT_NUMERICAL_IMPL_FLAGS_DMMA
                                                               : CUBLASLT_NUMERICAL_IMPL_FLAGS_HMMA;
  return (preference.implementations & unit) != 0 &&
         (plan.splits == 1 ||
          (preference.reduction_schemes & CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE) != 0) &&
         (preference.most_waves == 0 || waves_of(plan, product, gpu) <= preference.most_waves);
}

template <class Body>
cublasStatus_t with_handle(cublasLtHandle_t handle, Body body) {
  return blas::with_handle(reinterpret_cast<cublasHandle_t>(handle),
                           [&](const cublasContext& /*unused*/) { body(); });
}

}  // namespace

extern "C" {

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t descriptor,
                              const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                              const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
                              const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
  return with_handle(handle, [&] {
    const Matmul& matmul = inside<Matmul>(descriptor);
    const auto given_bytes = static_cast<Index>(workspace == nullptr ? 0 : workspace_bytes);
    const Algorithm chosen =
        algorithm != nullptr ? inside<const Algorithm>(algorithm) : Algorithm{0, given_bytes, 0};
    require_valid(chosen.needed_bytes <= given_bytes);
    Queue queue(blas::kLibrary, stream, {workspace, given_bytes});
    queue.gpu = limited(queue.gpu, matmul);
    Product product = product_of(matmul,
                                 {a, b, c, d, inside<Layout>(a_layout), inside<Layout>(b_layout),
                                  inside<Layout>(c_layout), inside<Layout>(d_layout)},
                                 queue.gpu);
    add_scalars(product, matmul, alpha, beta);
    if (product.rows == 0 || product.columns == 0) return;
    require_valid(d != nullptr && (product.depth == 0 || (a != nullptr && b != nullptr)) &&
                  (c != nullptr || !product.reads_c() || product.output.beta.device != nullptr));
    require_valid((!product.has_bias || matmul.bias != nullptr) &&
                  (!product.has_auxiliary || matmul.auxiliary != nullptr));
    for (float* maximum : {matmul.d_maximum, matmul.auxiliary_maximum}) {
      if (maximum != nullptr) queue.clear(maximum, sizeof *maximum);
    }
    multiply(queue, product, Choice{chosen.rank, chosen.workspace_bytes});
    sum_bias_gradient(queue, matmul, product);
  });
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle,
                                              cublasLtMatmulDesc_t descriptor,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t wishes, int wanted,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int* count) {
  return with_handle(handle, [&] {
    require_valid(wanted > 0 && results != nullptr && count != nullptr);
    *count = 0;
    const Preference& preference = inside<Preference>(wishes);
    require_support(preference.search == CUBLASLT_SEARCH_BEST_FIT,
                    "a search by an algorithm's number");
    const Gpu gpu = limited(Gpu::current(), inside<Matmul>(descriptor));
    const Product product =
        supposed_product(inside<Matmul>(descriptor), {a, b, c, d}, preference, gpu);
    const auto workspace_bytes =
        static_cast<Index>(std::min<std::uint64_t>(preference.workspace_bytes, INT64_MAX));
    const std::vector<Plan> plans = plans_or_none(product, gpu, workspace_bytes);
    for (Index rank = 0; rank < std::ssize(plans) && *count < wanted; ++rank) {
      const Plan& plan = plans[rank];
      if (!is_preferred(plan, product, preference, gpu)) continue;
      cublasLtMatmulHeuristicResult_t& result = results[(*count)++];
      result = {.workspaceSize = static_cast<size_t>(plan.workspace_bytes),
                .wavesCount = waves_of(plan, product, gpu)};
      inside<Algorithm>(&result.algo) = {rank, workspace_bytes, plan.workspace_bytes,
                                         static_cast<std::int32_t>(plan.engine), plan.splits};
    }
    require_support(*count != 0, "a product within these preferences");
  });
}

cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t handle, cublasLtMatmulDesc_t descriptor,
                                       cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                       cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                       const cublasLtMatmulAlgo_t* algorithm,
                                       cublasLtMatmulHeuristicResult_t* result) {
  return with_handle(handle, [&] {
    require_valid(result != nullptr);
    const Algorithm& chosen = inside<const Algorithm>(algorithm);
    const Gpu gpu = limited(Gpu::current(), inside<Matmul>(descriptor));
    const Product product = supposed_product(inside<Matmul>(descriptor), {a, b, c, d}, {}, gpu);
    const std::vector<Plan> plans = plans_or_none(product, gpu, chosen.workspace_bytes);
    const Plan& plan = plans[std::min<std::size_t>(chosen.rank, plans.size() - 1)];
    *result = {*algorithm, static_cast<size_t>(plan.workspace_bytes), CUBLAS_STATUS_SUCCESS,
               waves_of(plan, product, gpu)};
  });
}

}  // extern "C"
