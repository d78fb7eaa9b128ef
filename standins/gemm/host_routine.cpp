#include "gemm/host_routine.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "common/compiler.h"
#include "host/product.h"

namespace warpsim::standins {
namespace {

using Engine = Plan::Engine;

bool is_simple(const Product& product) {
  const kernels::Output& out = product.output;
  return std::ranges::all_of(std::array{product.a.type, product.b.type, product.c_type,
                                        product.d_type, product.bias_type, product.stored_scalar},
                             [](Type type) {
                               return type == CUDA_R_16F || type == CUDA_R_16BF ||
                                      type == CUDA_R_32F;
                             }) &&
         product.sum == CUDA_R_32F && product.scale == CUDA_R_32F &&
         product.activation <= Activation::kGelu && !product.has_auxiliary &&
         out.factors[0].data == nullptr && out.factors[1].data == nullptr &&
         out.betas.data == nullptr;
}

decltype(&warpsim_product_job) open_host_library() {
  void* library = dlopen((own_folder() / "libwarpsim-host.so").c_str(), RTLD_NOW);
  if (library != nullptr)
    return reinterpret_cast<decltype(&warpsim_product_job)>(dlsym(library, "warpsim_product_job"));
  log::warning_once(fmt::format("untimed products are simulated, which is slower: {}", dlerror()));
  return nullptr;
}

}  // namespace

// The direct engine's sums are too short for a BLAS to gain anything.
HostRoutine host_routine_for(const Product& product, const Plan& plan) {
  if (plan.engine == Engine::kDirect || !is_simple(product)) return {};
  const host::ProductKind kind{
      .a = product.a.type,
      .b = product.b.type,
      .c = product.c_type,
      .d = product.d_type,
      .bias = product.bias_type,
      .stored_scalar = product.stored_scalar,
      .is_tf32 = product.a.type == CUDA_R_32F && plan.engine >= Engine::kMma,
      .a_is_k_major = product.is_k_major(product.a),
      .b_is_k_major = product.is_k_major(product.b),
      .space = product.gather ? product.gather->space : 0,
      .is_along_rows = product.is_along_rows(),
      .row_axes = product.row_axes,
      .reads_c = product.reads_c(),
      .has_bias = product.has_bias,
      .activation = product.activation,
      .blocks_for_piece = plan.engine == Engine::kWgmma ? plan.cluster : 0};
  return [kind](const void* arguments, u64 blocks) {
    static const auto kMake = open_host_library();
    return std::unique_ptr<HostJob>(kMake == nullptr ? nullptr : kMake(kind, arguments, blocks));
  };
}

}  // namespace warpsim::standins
