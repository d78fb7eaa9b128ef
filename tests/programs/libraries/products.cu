// Products of random types, shapes, strides and epilogues, through cuBLAS and cuBLASLt, against the
// host.
#include "matrices.h"

struct Types {
  Type a, b, c, d, scalar;
  cublasComputeType_t compute;
};

Types same(Type input, Type output, Type scalar, cublasComputeType_t compute) {
  return {input, input, output, output, scalar, compute};
}

const Types kTypes[] = {
    same(CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F),
    same(CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F),
    same(CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F),
    same(CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32),
    same(CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F),
    same(CUDA_R_8I, CUDA_R_32I, CUDA_R_32I, CUBLAS_COMPUTE_32I),
    same(CUDA_C_32F, CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F),
    same(CUDA_C_64F, CUDA_C_64F, CUDA_C_64F, CUBLAS_COMPUTE_64F),
    same(CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F),
    same(CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F),
    same(CUDA_R_8I, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F),
    {CUDA_R_8F_E4M3, CUDA_R_8F_E5M2, CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    {CUDA_R_8F_E4M3, CUDA_R_8F_E4M3, CUDA_R_16F, CUDA_R_8F_E4M3, CUDA_R_32F, CUBLAS_COMPUTE_32F}};

int any_size() {
  return one_of({1, between(2, 8), 16 * between(1, 10), 16 * between(1, 10), between(9, 200),
                 between(9, 200)});
}

struct Case {
  Case(const Types& types, bool is_layer) : types(types), is_layer(is_layer) {}

  Types types;
  // A network's linear layer has a bias and no C. Its path is its own, and chance rarely finds it.
  bool is_layer;
  bool is_fp8 = types.a == CUDA_R_8F_E4M3;
  bool is_tidy = is_layer || bytes_of(types.a) == 1 || between(0, 2) != 0;
  int m = is_fp8 || is_layer ? 16 * between(1, 12) : any_size();
  int n = is_layer ? m : any_size();  // so that no shape favours another path
  int k =
      is_fp8 || is_layer ? 16 * between(1, 24) : any_size() * (m * n < 4000 ? one_of({1, 8}) : 1);
  int batches = one_of({1, 1, 3});
  bool on_device = !is_layer && between(0, 3) == 0;
  Factor alpha{types.scalar, one_of<Number>({1, small_number(types.scalar)})};
  Factor beta{types.scalar, is_layer ? 0 : one_of<Number>({0, 1, small_number(types.scalar)})};
  Matrices a{types.a, m, k, batches, is_fp8 ? CUBLAS_OP_T : any_operation(types.a), is_tidy};
  Matrices b{types.b, k, n, batches, is_fp8 ? CUBLAS_OP_N : any_operation(types.b), is_tidy};
  // Sums of halves are not exact.
  double slack = types.scalar == CUDA_R_16F ? 0.001 * k : 0;

  template <class Visit>
  void for_each(Visit visit) {
    for (int i = 0; i < batches * m * n; ++i) visit(i / (m * n), i % m, i / m % n);
  }
};

void through_cublas(Case& t) {
  Matrices c(t.types.c, t.m, t.n, t.batches, CUBLAS_OP_N, t.is_tidy);
  // With a beta of zero, not even a NaN in C may show.
  const bool poisons = t.beta.value == 0.0 && !is_integer(t.types.c);
  t.for_each([&](int z, int i, int j) { c.stored(z, i, j) = poisons ? NAN : c(z, i, j); });
  c.array.upload();
  OK(cublasSetPointerMode(blas(), cublasPointerMode_t(t.on_device)));
  if (t.is_tidy && between(0, 2) == 0) {
    OK(cublasGemmBatchedEx(blas(), t.a.operation, t.b.operation, t.m, t.n, t.k,
                           t.alpha.at(t.on_device), t.a.pointers(), t.types.a, t.a.lead,
                           t.b.pointers(), t.types.b, t.b.lead, t.beta.at(t.on_device),
                           c.pointers(), t.types.c, c.lead, t.batches, t.types.compute,
                           CUBLAS_GEMM_DEFAULT));
  } else {
    OK(cublasGemmStridedBatchedEx(blas(), t.a.operation, t.b.operation, t.m, t.n, t.k,
                                  t.alpha.at(t.on_device), t.a.array.at(), t.types.a, t.a.lead,
                                  t.a.stride, t.b.array.at(), t.types.b, t.b.lead, t.b.stride,
                                  t.beta.at(t.on_device), c.array.at(), t.types.c, c.lead, c.stride,
                                  t.batches, t.types.compute, CUBLAS_GEMM_DEFAULT));
  }
  t.for_each([&](int z, int i, int j) {
    c.stored(z, i, j) =
        t.alpha.value * dot(t.a, t.b, z, i, j, t.k) + (poisons ? 0 : t.beta.value * c(z, i, j));
  });
  c.array.check("C", t.slack);
}

double gelu(double x) {
  return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

cublasLtEpilogue_t any_epilogue(const Case& t) {
  if (t.is_layer) return CUBLASLT_EPILOGUE_BIAS;
  if (t.types.scalar != CUDA_R_32F || t.types.a == CUDA_R_8I) return CUBLASLT_EPILOGUE_DEFAULT;
  if (t.is_fp8) return one_of({CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_RELU_BIAS});
  return one_of({CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU,
                 CUBLASLT_EPILOGUE_RELU_AUX_BIAS, CUBLASLT_EPILOGUE_GELU_BIAS,
                 CUBLASLT_EPILOGUE_GELU_AUX, CUBLASLT_EPILOGUE_DRELU, CUBLASLT_EPILOGUE_DRELU_BGRAD,
                 CUBLASLT_EPILOGUE_DGELU, CUBLASLT_EPILOGUE_DGELU_BGRAD, CUBLASLT_EPILOGUE_BGRADA,
                 CUBLASLT_EPILOGUE_BGRADB});
}

void through_cublaslt(Case& t) {
  const cublasLtEpilogue_t epilogue = any_epilogue(t);
  const int bits = epilogue;
  const bool by_rows =
      t.is_layer ? t.types.d == CUDA_R_16F
                 : epilogue == CUBLASLT_EPILOGUE_DEFAULT && !t.is_fp8 && between(0, 2) == 0;
  const bool has_alphas =
      !t.is_layer && !t.is_fp8 && t.types.scalar == CUDA_R_32F && between(0, 5) == 0;
  present_case += ", epilogue " + std::to_string(bits) + (has_alphas ? ", alphas" : "");
  Matrices c(t.types.c, t.m, t.n, t.batches, CUBLAS_OP_N, t.is_tidy, by_rows);
  Matrices d(t.types.d, t.m, t.n, t.batches, CUBLAS_OP_N, t.is_tidy, by_rows);
  const long long longest = (std::max(t.m, t.n) + 127) / 128 * 128;
  const long long plane = longest * t.n;
  Array bias(t.types.c, longest * t.batches), alphas(CUDA_R_32F, t.m),
      inputs(t.types.c, plane * t.batches), mask(CUDA_R_8I, plane * t.batches / 8);
  const bool has_mask = (bits & 10) != 0;
  const Factor a_scale(CUDA_R_32F, t.is_fp8 ? 0.5 : 1),
      d_scale(CUDA_R_32F, t.types.d == CUDA_R_8F_E4M3 ? 0.25 : 1);
  Array maximum(CUDA_R_32F, 1);

  cublasLtMatmulDescOpaque_t matmul;
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
    OK(cublasLtMatmulDescSetAttribute(&matmul, attribute, &value, sizeof value));
  };
  OK(cublasLtMatmulDescInit(&matmul, t.types.compute, t.types.scalar));
  set(CUBLASLT_MATMUL_DESC_TRANSA, t.a.operation);
  set(CUBLASLT_MATMUL_DESC_TRANSB, t.b.operation);
  set(CUBLASLT_MATMUL_DESC_POINTER_MODE,
      has_alphas ? int(CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST) : int(t.on_device));
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
  if ((bits & (4 | 16 | 256 | 512)) != 0) {
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.at());
    set(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, longest);
  }
  if ((bits & 128) != 0) {
    set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, has_mask ? mask.at() : inputs.at());
    set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, longest);
    set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, plane);
  }
  if (t.is_fp8) set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, a_scale.at(true));
  if (t.types.d == CUDA_R_8F_E4M3) set(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, d_scale.at(true));
  if (t.types.d == CUDA_R_8F_E4M3) set(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, maximum.at());

  // Any of the algorithms, and not only the best.
  constexpr size_t kWorkspace = 8 << 20;
  static void* workspace = nullptr;
  if (workspace == nullptr) OK(cudaMalloc(&workspace, kWorkspace));
  cublasLtMatmulPreferenceOpaque_t preference;
  OK(cublasLtMatmulPreferenceInit(&preference));
  OK(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                          &kWorkspace, sizeof kWorkspace));
  for (int i = 0; i < 4 && !t.is_tidy; ++i) {
    const int alignment = bytes_of(i < 2 ? t.types.a : t.types.c);
    OK(cublasLtMatmulPreferenceSetAttribute(
        &preference,
        cublasLtMatmulPreferenceAttributes_t(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + i),
        &alignment, sizeof alignment));
  }
  const auto handle = reinterpret_cast<cublasLtHandle_t>(blas());
  std::vector<cublasLtMatmulHeuristicResult_t> found(500);
  int count = 0;
  cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(handle, &matmul, t.a.layout(), t.b.layout(), c.layout(),
                                     d.layout(), &preference, found.size(), found.data(), &count);
  if (count != 0)
    status = cublasLtMatmul(
        handle, &matmul, has_alphas ? alphas.at() : t.alpha.at(t.on_device), t.a.array.at(),
        t.a.layout(), t.b.array.at(), t.b.layout(), t.beta.at(t.on_device && !has_alphas),
        c.array.at(), c.layout(), d.array.at(), d.layout(),
        &found[t.is_layer ? 0 : chance() % count].algo, workspace, kWorkspace, nullptr);
  // NVIDIA's library lacks many of these combinations.
  if ((status == CUBLAS_STATUS_NOT_SUPPORTED || count == 0) && getenv("ALLOW_GAPS") != nullptr)
    return;
  if (!OK(status)) return;

  const std::vector<Number> mask_now = mask.download();
  const bool sums_d = (bits & 16) != 0;
  double largest = 0;
  t.for_each([&](int z, int i, int j) {
    Number value =
        (has_alphas ? alphas[i] : t.alpha.value) * a_scale.value * dot(t.a, t.b, z, i, j, t.k) +
        t.beta.value * c(z, i, j);
    if ((bits & 4) != 0) value += bias[z * longest + i];
    const long long place = z * plane + j * longest + i;
    const bool passes = (int(mask_now[place / 8].real()) >> place % 8 & 1) != 0;
    const double x = value.real();
    if ((bits & 130) == 130 && x != 0) expect(passes == (x > 0), "a bit of the mask");
    if ((bits & 160) == 160) inputs[place] = value;
    if ((bits & 2) != 0) value = std::max(x, 0.0);
    if ((bits & 8) != 0) value = passes ? x : 0;
    if ((bits & 32) != 0) value = gelu(x);
    if ((bits & 64) != 0)
      value *= (gelu(inputs[place].real() + 1e-6) - gelu(inputs[place].real() - 1e-6)) / 2e-6;
    largest = std::max(largest, std::abs(value));
    d.stored(z, i, j) = value * d_scale.value;
    if (sums_d) bias[z * longest + i] = (j == 0 ? 0 : bias[z * longest + i]) + value;
  });
  for (int z = 0; z < t.batches && bits >= 256; ++z) {
    for (int line = 0; line < (bits == 256 ? t.m : t.n); ++line) {
      Number& sum = bias[z * longest + line] = 0;
      for (int k = 0; k < t.k; ++k) sum += bits == 256 ? t.a(z, line, k) : t.b(z, k, line);
    }
  }
  d.array.check("D", t.slack + ((bits & 96) != 0 ? 0.001 * (1 + largest) : 0));
  inputs.check("the auxiliary matrix");
  bias.check("the bias", sums_d ? (tolerance_of(t.types.d) + 1e-3) * largest * std::sqrt(t.n) : 0);
  if (t.types.d == CUDA_R_8F_E4M3) maximum[0] = largest;
  maximum.check("the maximum");
}

void one_case(int number) {
  const int kinds = std::size(kTypes) - (architecture() >= 89 ? 0 : 2);
  const Types& types = kTypes[number % kinds];
  const bool is_narrow = types.a == types.d && bytes_of(types.d) == 2 && types.scalar == CUDA_R_32F;
  Case t(types, is_narrow && number / kinds % 3 == 1);
  describe("case %d, types %d to %d, %d x %d x %d x %d, operations %d %d%s", number, t.types.a,
           t.types.d, t.m, t.n, t.k, t.batches, t.a.operation, t.b.operation,
           t.is_tidy ? "" : ", misaligned");
  if (t.is_fp8 || t.is_layer || between(0, 2) != 0) return through_cublaslt(t);
  through_cublas(t);
}

int main(int argc, char** argv) { return run_cases(argc, argv, one_case); }
