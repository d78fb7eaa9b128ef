#include "gemm/estimate.h"

#include <algorithm>

namespace warpsim::standins {
namespace {

using Engine = Plan::Engine;

// Fitted to the times of some thousand plans on an H200. Rates are for each SM and cycle.
constexpr double kBytesLoaded = 75;
constexpr double kBytesStored = 40;
constexpr double kBytesOfWorkspace = 32;
constexpr double kSumsStaged = 11;
constexpr double kLatency = 1200;
constexpr double kFurtherKernel = 4300;
constexpr double kCluster = 330;

// Multiply-adds for each SM and cycle, from the published peaks.
double peak_of(const Plan& plan, const Product& product, int architecture) {
  const bool is_for_servers = architecture == 70 || architecture == 80 || architecture == 90;
  if (plan.engine == Engine::kWgmma) return 4096.0 / bytes_of(product.a.type);
  if (plan.engine == Engine::kMma) {
    if (product.sum == CUDA_R_64F) return architecture == 90 ? 128 : 64;
    return (is_for_servers ? 2048.0 : 512.0) / bytes_of(product.a.type);
  }
  const double singles = architecture <= 80 ? 64 : 128;
  const double reals = real_part_of(product.sum) != CUDA_R_64F ? singles
                       : is_for_servers                        ? singles / 2
                                                               : 2;
  return is_complex(product.sum) ? reals / 4 : reals;
}

// What an SM needs for one step of one block, if the operands were at hand.
double arithmetic_cycles(const Plan& plan, const Product& product, int architecture) {
  const Plan::Tile& tile = plan.tile;
  const double bytes = bytes_of(product.a.type);
  const double products =
      1.0 * tile.rows * tile.columns * tile.depth / peak_of(plan, product, architecture);
  const auto copies = [&](const Operand& operand, bool is_packed, int lines) {
    return lines * tile.depth / (is_packed ? 16 / bytes : product.vector_of(operand)) / 32;
  };
  const double loads =
      copies(product.a, plan.packs_a, tile.rows) + copies(product.b, plan.packs_b, tile.columns);
  const double from_shared =
      (tile.rows * tile.column_warps + tile.columns * tile.row_warps) * tile.depth * bytes / 128;
  switch (plan.engine) {
    case Engine::kThin:
      // A thread also converts each element, of four rows and of all the columns.
      return products * (1.25 + 1.0 / tile.columns) + 2.3 * loads;
    case Engine::kWgmma:
      // A lone warpgroup leaves the tensor cores idle between its steps.
      return std::max(std::max(products, tile.rows + tile.columns * tile.rows / 64.0) +
                          (tile.rows == 64 ? 90 : 0),
                      140.0);
    default:
      return products + 1.3 * (from_shared + loads) + 100;
  }
}

}  // namespace

double estimate_cycles(const Plan& plan, const Product& product, const Gpu& gpu) {
  const Plan::Tile& tile = plan.tile;
  const auto waves = static_cast<double>(divide_up(plan.blocks(product), gpu.sms));

  const double together = std::min<double>(waves, plan.blocks_per_sm);

  const double line = tile.depth * bytes_of(product.a.type);
  const double arithmetic = arithmetic_cycles(plan, product, gpu.architecture);
  const bool is_thin = plan.engine == Engine::kThin;
  const double latency = kLatency / (is_thin ? 2 : plan.stages - 1) / together;
  // Without stages, a warp cannot compute while it waits.
  const double step = std::max(is_thin ? arithmetic + latency : std::max(arithmetic, latency),
                               (tile.rows + tile.columns) * line / kBytesLoaded);
  const double written = std::min<Index>(tile.rows, product.rows) *
                         std::min<Index>(tile.columns, product.columns) *
                         bytes_of(plan.splits == 1 ? product.d_type : product.sum);
  const double ending =
      (written / kBytesStored + tile.rows * tile.columns * tile.slices / kSumsStaged) *
          (product.is_along_rows() ? 1.05 : 1) +
      (plan.engine == Engine::kWgmma ? 875 : 240 / together);
  const double further =
      (plan.packs_a ? 1 : 0) + (plan.packs_b ? 1 : 0) + (plan.splits > 1 ? 1 : 0);
  return waves * (divide_up(plan.steps(product), plan.splits) * step + ending) +
         (plan.cluster > 1 ? kCluster : 0) + further * kFurtherKernel +
         plan.workspace_bytes / kBytesOfWorkspace / gpu.sms;
}

}  // namespace warpsim::standins
