// The stand-ins for NVIDIA's libraries, under programs that were linked with the real ones.
#include <nlohmann/json.hpp>

#include "base/system.h"
#include "base/text.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using testing::ContainsRegex;

// The build leaves out a program if the toolkit lacks one of its libraries.
bool is_built(const std::string& program) {
  return std::filesystem::exists(PROGRAM_FOLDER "/" + program);
}

// Each program draws its cases from their numbers, and compares with a reference on the host.
struct Cases {
  const char* program;
  const char* gpu;
  int first;
  int count;
  bool is_timed = false;
};

std::string name_of(const testing::TestParamInfo<Cases>& info) {
  return fmt::format("{}_{}{}", info.param.program, info.param.gpu,
                     info.param.is_timed ? "_timed" : "");
}

std::vector<Cases> on_every_generation() {
  std::vector<Cases> all;
  int first = 100;
  for (const char* gpu : {"v100", "t4", "a100", "rtx4090", "h200", "rtx5090"}) {
    all.push_back({"products", gpu, first, 40});
    all.push_back({"convolutions", gpu, first, 15});
    first += 100;
  }
  for (const char* program :
       {"blas_levels", "convolutions", "normalisations", "products", "transforms"}) {
    all.push_back({program, "h100", first, 30, true});
  }
  return all;
}

class RandomCases : public testing::TestWithParam<Cases> {};
INSTANTIATE_TEST_SUITE_P(
    Libraries, RandomCases,
    testing::Values(Cases{"blas_levels", "h100", 0, 8}, Cases{"convolutions", "h100", 0, 15},
                    Cases{"normalisations", "h100", 0, 8}, Cases{"products", "h100", 0, 30},
                    Cases{"products", "a100", 30, 15, true}, Cases{"transforms", "h100", 0, 20}),
    name_of);
INSTANTIATE_TEST_SUITE_P(HeavyLibraries, RandomCases, testing::ValuesIn(on_every_generation()),
                         name_of);

TEST_P(RandomCases, AgreeWithTheHost) {
  const Cases& cases = GetParam();
  if (!is_built(cases.program)) GTEST_SKIP() << "the toolkit lacks its library";
  // The kernels themselves, and then the host in their place.
  const std::array modes =
      cases.is_timed ? std::array{"", "--sample"}
                     : std::array{"--functional --set simulation.host_blas=false", "--functional"};
  for (const char* mode : modes) {
    const Outcome outcome =
        Scratch().run(fmt::format(R"(warpsim run --quiet --gpu {} {} -- "$PROGRAMS/{}" {} {})",
                                  cases.gpu, mode, cases.program, cases.first, cases.count));
    EXPECT_EQ(outcome.out, "PASS\n") << mode << outcome.err;
  }
}

class RecordedLibraries : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Programs, RecordedLibraries,
                         testing::Values("activities", "library_statuses", "random_numbers"),
                         [](const auto& info) { return info.param; });

TEST_P(RecordedLibraries, PrintWhatTheyDoWithNvidiasOwn) {
  if (!is_built(GetParam())) GTEST_SKIP() << "the toolkit lacks its libraries";
  const Outcome outcome = Scratch().run("warpsim run --quiet -- \"$PROGRAMS/" + GetParam() + '"');
  EXPECT_EQ(outcome.out,
            read_file(SOURCE_FOLDER "/tests/expected/libraries/" + GetParam() + ".txt"))
      << outcome.err;
}

// Calls cuBLAS from C, so that a test can choose how it is linked and what else it calls.
class Blas : public testing::Test, public Scratch {
 protected:
  void SetUp() override {
    if (!is_built("blas_levels")) GTEST_SKIP() << "the toolkit lacks cuBLAS";
  }

  Outcome build_and_run(const std::string& statements, const std::string& link,
                        const std::string& start) const {
    write("app.cpp", R"(#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <stdio.h>
int main() {
  float *x, one = 1, zero = 0;
  cublasHandle_t blas;
  if (cudaMallocManaged(&x, 64) || cublasCreate(&blas)) return 1;
  x[0] = 6, x[4] = 7;
  cudaMemset(x + 8, 0, 4);  // It spares the product a page fault, which would have to be timed.
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, x, 1, x + 4, 1, &zero, x + 8, 1);
  cudaDeviceSynchronize();
  printf("%g", x[8]);)" + statements +
                         "}");
    return run("nvcc -cudart none app.cpp -o app " + link + " && " + start + " ./app");
  }

  static constexpr const char* kPlainLink =
      "-lcudart -lcublas -lcublasLt -Xlinker --enable-new-dtags";
};

TEST_F(Blas, IsComputedByTheHostUnlessItIsTimedOrChecked) {
  ASSERT_EQ(build_and_run("", kPlainLink, "warpsim run --").out, "42");
  for (const auto& [options, is_on_host] :
       {std::pair{"--functional", true},
        {"--sample", true},
        {"--time-kernels other", true},
        {"", false},
        {"--functional --sanitize memory", false},
        {"--functional --set simulation.host_blas=false", false}}) {
    EXPECT_EQ(run(fmt::format("warpsim run --stats s {} -- ./app", options)).out, "42") << options;
    EXPECT_EQ(read("s").find(R"("computed_on_host":true)") != std::string::npos, is_on_host)
        << options;
  }
}

TEST_F(Blas, FaultsOnABadPointerEvenWhereTheHostWouldComputeIt) {
  const Outcome outcome = build_and_run(
      "cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, (float*)256, 1, x, 1, &zero, x + "
      "8, 1);"
      "printf(\" %s\", cudaGetErrorName(cudaDeviceSynchronize()));",
      kPlainLink, "warpsim run --functional --");
  EXPECT_EQ(outcome.out, "42 cudaErrorIllegalAddress");
}

TEST_F(Blas, IsReplacedInAllThreeWays) {
  for (const char* way : {"warpsim run --", "source \"$ROOT/setup_environment\" >&2 &&",
                          "LD_LIBRARY_PATH=$ROOT/lib"}) {
    const Outcome outcome = build_and_run("", kPlainLink, way);
    EXPECT_EQ(outcome.out, "42") << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("warpsim: warpsim_cublas_"));
  }
}

TEST_F(Blas, IsReplacedDespiteAnRpathOrElseSaysHow) {
  const std::string link = "-lcudart -lcublas -Xlinker --disable-new-dtags,-rpath,$PWD";
  run("ln -s \"$(dirname " REAL_RUNTIME ")\"/libcublas*.so.13 .");
  EXPECT_EQ(build_and_run("", link, "warpsim run --").out, "42");
  EXPECT_THAT(
      build_and_run("", link, "LD_LIBRARY_PATH=$ROOT/lib LD_PRELOAD=$ROOT/lib/libcudart.so.13").err,
      ContainsRegex("libcublas.* is NVIDIA's own library.*'warpsim run'"));
}

TEST_F(Blas, GivesTheVersionOfTheSonameThatWasLinked) {
  for (const std::string major : {"12", "13"}) {
    const Outcome outcome = build_and_run(
        R"(int major; cublasGetProperty(MAJOR_VERSION, &major); printf(" %d", major);)",
        fmt::format("-L\"$ROOT/lib\" -l:libcudart.so.{0} -l:libcublas.so.{0}", major),
        "warpsim run --");
    EXPECT_EQ(outcome.out, "42 " + major) << outcome.err;
  }
}

TEST_F(Blas, NamesAFunctionThatItLacksAsDoesTheCheck) {
  const Outcome outcome = build_and_run(
      R"(printf(" %s", cublasGetStatusName(cublasSspr(blas, CUBLAS_FILL_MODE_LOWER, 1, &one, x, 1, x + 8)));)",
      kPlainLink, "warpsim run --");
  EXPECT_EQ(outcome.out, "42 CUBLAS_STATUS_NOT_SUPPORTED");
  EXPECT_THAT(outcome.err, HasSubstr("cublasSspr_v2 is not supported"));
  EXPECT_EQ(run("warpsim check app").out, "function cublasSspr_v2 is not supported\n");
}

TEST_F(Blas, NamesTypesAndAttributesThatItLacks) {
  const Outcome outcome = build_and_run(R"(
    printf(" %d", cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, x, CUDA_R_16F, 1, x, CUDA_R_32F, 1,
                               &zero, x + 8, CUDA_R_32F, 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    cublasLtHandle_t lt;
    cublasLtMatmulDesc_t how;
    cublasLtMatrixLayout_t layout;
    const int scaling = CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0;
    cublasLtCreate(&lt);
    cublasLtMatmulDescCreate(&how, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, 1, 1, 1);
    int status = cublasLtMatmulDescSetAttribute(how, CUBLASLT_MATMUL_DESC_A_SCALE_MODE, &scaling, sizeof scaling);
    if (status == 0)
      status = cublasLtMatmul(lt, how, &one, x, layout, x, layout, &zero, x, layout, x, layout, 0, 0, 0, 0);
    printf(" %d", status);)",
                                        kPlainLink, "warpsim run --");
  EXPECT_EQ(outcome.out, "42 15 15");
  EXPECT_THAT(outcome.err, ContainsRegex("a product of f16 and f32 .*not supported"));
  EXPECT_THAT(outcome.err, ContainsRegex("scal.* not supported"));
}

TEST_F(Blas, SplitsALongSumOnlyIfItHasAWorkspace) {
  const Outcome outcome = build_and_run(R"(
    cublasLtMatmulDesc_t how;
    cublasLtMatrixLayout_t a, b, c;
    cublasLtMatmulPreference_t wishes;
    cublasLtMatmulDescCreate(&how, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    cublasLtMatrixLayoutCreate(&a, CUDA_R_16F, 64, 65536, 64);
    cublasLtMatrixLayoutCreate(&b, CUDA_R_16F, 65536, 64, 65536);
    cublasLtMatrixLayoutCreate(&c, CUDA_R_16F, 64, 64, 64);
    cublasLtMatmulPreferenceCreate(&wishes);
    for (size_t bytes = 0; bytes <= 1 << 24; bytes += 1 << 24) {
      cublasLtMatmulHeuristicResult_t best;
      int count, splits = 0, scheme = -1;
      cublasLtMatmulPreferenceSetAttribute(wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &bytes, 8);
      cublasLtMatmulAlgoGetHeuristic((cublasLtHandle_t)blas, how, a, b, c, c, wishes, 1, &best, &count);
      cublasLtMatmulAlgoConfigGetAttribute(&best.algo, CUBLASLT_ALGO_CONFIG_SPLITK_NUM, &splits, 4, 0);
      cublasLtMatmulAlgoConfigGetAttribute(&best.algo, CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, &scheme, 4, 0);
      printf(", %s %d", splits == 1 ? "whole" : splits > 1 ? "split" : "unknown", scheme);
    })",
                                        kPlainLink, "warpsim run --");
  EXPECT_EQ(outcome.out, "42, whole 0, split 2") << outcome.err;
}

TEST_F(Blas, ChoosesItsKernelsByShapeAndGpu) {
  build_and_run(R"(
    char* m;
    cudaMalloc(&m, 1 << 21);
    for (int n = 1; n <= 256; n *= 256)
      cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, 256, n, 256, &one, m, CUDA_R_16F, 256, m, CUDA_R_16F, 256,
                   &zero, m + (1 << 20), CUDA_R_16F, 256, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    cudaDeviceSynchronize();)",
                kPlainLink, "warpsim run --");
  for (const auto& [gpu, engine] :
       {std::pair{"h100", "wgmma"}, {"a100", "mma"}, {"rtx5090", "mma"}}) {
    EXPECT_THAT(run(fmt::format("warpsim run --functional --gpu {} -- ./app", gpu)).err,
                ContainsRegex(fmt::format("_thin_f16.*_gemm_{}_f16", engine)))
        << gpu;
  }
}

TEST_F(Blas, IsMarkedInTheStatisticsAndTheReport) {
  build_and_run("", kPlainLink, "warpsim run --stats stats.jsonl --");
  std::vector<std::string> libraries;
  for (const std::string& line : split(read("stats.jsonl"), '\n')) {
    const auto record = nlohmann::json::parse(line);
    if (record.value("type", "") == "kernel") libraries.push_back(record["library"]);
  }
  EXPECT_THAT(libraries, ElementsAre("cublas"));
  run("warpsim report stats.jsonl -o report.html");
  EXPECT_THAT(read("report.html"), HasSubstr(R"("library":"cublas")"));
}

TEST(LibraryKernels, PassTheSanitizer) {
  for (const std::string program : {"products", "convolutions", "transforms", "normalisations"}) {
    if (!is_built(program)) GTEST_SKIP() << "the toolkit lacks a library";
    const Outcome outcome =
        Scratch().run("warpsim run --quiet --functional --sanitize memory,race -- \"$PROGRAMS/" +
                      program + "\" 0 8");
    EXPECT_EQ(outcome.status, 0) << program << outcome.err;
  }
}

}  // namespace
}  // namespace warpsim::test
