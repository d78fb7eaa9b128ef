#include "gemm/plan.h"

#include <algorithm>
#include <bit>
#include <span>

#include "common/status.h"
#include "gemm/estimate.h"
#include "gemm/tensor_maps.h"

namespace warpsim::standins {
namespace {

using Engine = Plan::Engine;
using Tile = Plan::Tile;

using kernels::kLineBytes;

constexpr int kReservedShared = 1024;
constexpr int kMostThinColumns = 8;

constexpr Tile kFmaTiles[] = {
    {128, 128, 16, 4, 2, 1}, {128, 64, 32, 4, 1, 2}, {64, 64, 32, 2, 1, 4}, {64, 64, 16, 2, 2, 1},
    {64, 32, 32, 2, 1, 4},   {32, 64, 64, 1, 1, 8},  {32, 32, 64, 1, 1, 8}, {32, 32, 32, 1, 1, 4},
    {16, 64, 32, 1, 1, 4},   {32, 32, 16, 2, 1, 2}};
constexpr Tile kMmaTiles[] = {{256, 128, 0, 4, 2, 1}, {128, 128, 0, 2, 4, 1}, {128, 64, 0, 2, 2, 2},
                              {64, 64, 0, 2, 2, 1},   {64, 32, 0, 2, 1, 4},   {64, 16, 0, 2, 1, 2},
                              {32, 32, 0, 1, 1, 4}};
constexpr int kWgmmaColumns[] = {16, 32, 48, 64, 96, 128, 144, 192, 256};

bool has_tensor_cores_for(const Product& product, int architecture) {
  if (!product.allows_tensor_cores) return false;
  switch (product.a.type) {
    case CUDA_R_16F:
      return architecture >= 75;
    case CUDA_R_8I:
      return architecture >= 75 && product.sum == CUDA_R_32I;
    case CUDA_R_16BF:
      return architecture >= 80;
    case CUDA_R_32F:
      return architecture >= 80 && product.allows_tf32;
    case CUDA_R_64F:
      return architecture == 80 || architecture == 90;
    default:
      return is_eight_bit_float(product.a.type);
  }
}

int sum_tile_bytes(const Product& product, int rows, int columns) {
  const bool along_rows = product.is_along_rows();
  return (along_rows ? columns : rows) *
         ((along_rows ? rows : columns) + kernels::sum_padding(along_rows)) * bytes_of(product.sum);
}

class Planner {
 public:
  Planner(const Product& product, const Gpu& gpu, Index workspace_bytes, std::vector<Plan>& plans,
          bool is_transposed)
      : product_(product),
        gpu_(gpu),
        workspace_bytes_(workspace_bytes),
        plans_(plans),
        is_transposed_(is_transposed),
        bytes_(bytes_of(product.a.type)) {}

  void add_all() {
    const bool uses_tensor_cores = has_tensor_cores_for(product_, gpu_.architecture);
    if (product_.columns <= kMostThinColumns && !product_.gather) add_thin();
    if (uses_tensor_cores && gpu_.architecture == 90 && bytes_ <= 4) add_wgmma();
    const bool is_misaligned_a = is_read_piecemeal(product_.a) && can_pack(product_.a);
    const bool is_misaligned_b = is_read_piecemeal(product_.b) && can_pack(product_.b);
    for (const Tile& tile : uses_tensor_cores ? std::span<const Tile>(kMmaTiles) : kFmaTiles) {
      const Plan plan{.engine = uses_tensor_cores ? Engine::kMma : Engine::kFma, .tile = tile};
      add_tiled(plan, false, false);
      if (is_misaligned_a || is_misaligned_b) add_tiled(plan, is_misaligned_a, is_misaligned_b);
    }
  }

 private:
  [[nodiscard]] bool is_read_piecemeal(const Operand& operand) const {
    return product_.vector_of(operand) * bytes_ < 4;
  }

  [[nodiscard]] bool can_pack(const Operand& operand) const {
    return !operand.view.is_indirect && (!product_.gather || &operand != &product_.a);
  }

  void add_thin() {
    const bool is_k_major = product_.is_k_major(product_.a);
    const int vector = product_.vector_of(product_.a);
    const int columns = std::bit_ceil<unsigned>(product_.columns);
    if (columns * (is_k_major ? 4 : vector) * bytes_of(product_.sum) > 256) return;
    for (const int slices : {1, 8}) {
      const int row_warps = slices == 1 ? 4 : 1;
      const int rows = row_warps * (is_k_major ? 16 : 8 * vector);
      add_with_splits(
          {.engine = Engine::kThin,
           .tile = {rows, columns, slices * (is_k_major ? 8 * vector : 16), row_warps, 1, slices},
           .blocks_per_sm = 2,
           .shared_bytes = slices * sum_tile_bytes(product_, rows, columns)});
    }
  }

  void add_tiled(Plan plan, bool packs_a, bool packs_b) {
    Tile& tile = plan.tile;
    if (tile.depth == 0)
      tile.depth = std::max(kLineBytes / bytes_, (bytes_ == 8 ? 16 : 8) * tile.slices);
    const int sum_words =
        tile.rows * tile.columns * tile.slices / plan.threads() * bytes_of(product_.sum) / 4;
    const bool waits_in_registers =
        (is_read_piecemeal(product_.a) && !packs_a) || (is_read_piecemeal(product_.b) && !packs_b);
    if (sum_words > (waits_in_registers ? 32 : plan.engine == Engine::kMma ? 128 : 64)) return;
    const auto bytes_of_tile = [&](int lines, bool is_k_major) {
      return (is_k_major ? lines : tile.depth) *
             ((is_k_major ? tile.depth : lines) + kernels::padding_of(bytes_, is_k_major)) * bytes_;
    };
    const int stage = bytes_of_tile(tile.rows, packs_a || product_.is_k_major(product_.a)) +
                      bytes_of_tile(tile.columns, packs_b || product_.is_k_major(product_.b));
    const int sums = tile.slices * sum_tile_bytes(product_, tile.rows, tile.columns);
    const int half = gpu_.shared_per_sm / 2 - kReservedShared;
    const bool shares_sm = std::max(3 * stage, sums) <= half && sum_words <= 64;
    const int most_stages = gpu_.architecture >= 80 && !waits_in_registers ? 4 : 2;
    plan.stages = std::clamp((shares_sm ? half : gpu_.shared_per_block) / stage, 2, most_stages);
    plan.shared_bytes = std::max(plan.stages * stage, sums);
    plan.blocks_per_sm = shares_sm ? 2 : 1;
    plan.packs_a = packs_a;
    plan.packs_b = packs_b;
    add_with_splits(plan);
  }

  void add_wgmma() {
    const bool packs_a = !can_load_by_tma(product_, product_.a);
    const bool packs_b = !can_load_by_tma(product_, product_.b);
    if ((packs_a && !can_pack(product_.a)) || (packs_b && !can_pack(product_.b))) return;
    const int copies_of_sums =
        is_eight_bit_float(product_.a.type) && !product_.accumulates_fast ? 2 : 1;
    for (const int rows : {64, 128, 192}) {
      for (const int columns : kWgmmaColumns) {
        // Thirteen warps leave each thread 128 registers.
        if (columns * copies_of_sums > (rows < 192 ? 256 : bytes_ == 4 ? 144 : 192)) continue;
        // Its boxes would be too narrow.
        if (columns > 16 && columns % 32 != 0 && !packs_b && !product_.is_k_major(product_.b))
          continue;
        const int stage = (rows + columns) * kLineBytes + 16;  // with its barriers
        const int sums = rows / 16 * sum_tile_bytes(product_, 16, columns % 32 == 0 ? 32 : 16);
        const int stages = std::min((gpu_.shared_per_block - sums) / stage, 12);
        for (const int cluster : {1, 2}) {
          if (stages < 2 || (cluster == 2 && (product_.rows <= rows || gpu_.sms < 2))) continue;
          add_with_splits({.engine = Engine::kWgmma,
                           .tile = {rows, columns, kLineBytes / bytes_, rows / 16},
                           .stages = stages,
                           .cluster = cluster,
                           .shared_bytes = stages * stage + sums,
                           .packs_a = packs_a,
                           .packs_b = packs_b});
        }
      }
    }
  }

  // Splits of k that give every SM something to do.
  void add_with_splits(Plan plan) {
    if (plan.shared_bytes > gpu_.shared_per_block || plan.threads() > gpu_.threads_per_sm) return;
    plan.is_transposed = is_transposed_;
    const Index blocks = plan.blocks(product_);  // before any split
    const Index steps = plan.steps(product_);
    const Index packed = (plan.packs_a ? packed_bytes(product_, product_.a) : 0) +
                         (plan.packs_b ? packed_bytes(product_, product_.b) : 0);
    Index before = 0;
    for (const Index wanted :
         {Index{1}, gpu_.sms / blocks / 2, gpu_.sms / blocks, 2 * gpu_.sms / blocks}) {
      const Index splits = divide_up(steps, divide_up(steps, std::max<Index>(wanted, 1)));
      if (splits <= before) continue;
      plan.splits = before = splits;
      plan.workspace_bytes = packed + (splits == 1 && !product_.sums_batches
                                           ? 0
                                           : splits * product_.batches * product_.rows *
                                                 product_.columns * bytes_of(product_.sum));
      const bool is_optional = splits > 1 || packed != 0;
      if (is_optional && plan.workspace_bytes > workspace_bytes_) return;
      plan.cycles = estimate_cycles(plan, product_, gpu_);
      plans_.push_back(plan);
      // A block that is alone on its SM may have all the registers.
      if (blocks * splits <= gpu_.sms) plans_.back().blocks_per_sm = 1;
    }
  }

  const Product& product_;
  const Gpu& gpu_;
  const Index workspace_bytes_;
  std::vector<Plan>& plans_;
  const bool is_transposed_;
  const int bytes_;  // of an operand's element
};

// A thread for each output, and splits of k until there are enough of them.
Plan direct_plan(const Product& product, const Gpu& gpu, Index workspace_bytes) {
  constexpr int kDepth = 16;
  Plan plan{.engine = Plan::Engine::kDirect, .tile = {1, 1, kDepth, 8}};
  const Index outputs = product.rows * product.columns * product.batches;
  const Index bytes = outputs * bytes_of(product.sum);
  const Index wanted =
      std::min(Index{gpu.sms} * gpu.threads_per_sm / 2 * groups_per_thread(product) / outputs,
               workspace_bytes / bytes);
  plan.splits =
      divide_up(plan.steps(product), divide_up(plan.steps(product), std::max<Index>(wanted, 1)));
  plan.workspace_bytes = plan.splits == 1 ? 0 : plan.splits * bytes;
  return plan;
}

}  // namespace

int groups_per_thread(const Product& product) {
  const kernels::Patches& patches = product.gather->patches;
  const int bytes = bytes_of(product.a.type);
  Index multiples = product.batches | address_of(product.a.view.data) / bytes;
  for (const Index stride : patches.strides) multiples |= stride;
  return product.a.view.batch_stride == 1 && multiples * bytes % 16 == 0 ? 16 / bytes : 1;
}

int Plan::threads() const {
  return 32 *
         (tile.row_warps * tile.column_warps * tile.slices + (engine == Engine::kWgmma ? 1 : 0));
}

Index Plan::steps_per_tap(const Product& product) const {
  if (engine != Engine::kWgmma || !product.gather || !product.gather->pixels_are_rows) return 0;
  return divide_up(product.gather->patches.channels.value, tile.depth);
}

Index Plan::steps(const Product& product) const {
  const Index per_tap = steps_per_tap(product);
  return per_tap == 0 ? divide_up(product.depth, tile.depth)
                      : product.depth / product.gather->patches.channels.value * per_tap;
}

View packed_view(const Product& product, const Operand& operand, void* data) {
  const Index lead = round_up(product.depth, 16 / bytes_of(operand.type));
  return {data, lead, 1, operand.view.batch_stride == 0 ? 0 : lead * product.lines_of(operand)};
}

Index packed_bytes(const Product& product, const Operand& operand) {
  const View view = packed_view(product, operand, nullptr);
  return round_up(
      (view.batch_stride * (product.batches - 1) + view.row_stride * product.lines_of(operand)) *
          bytes_of(operand.type),
      256);
}

std::vector<Plan> plans_for(const Product& product, const Gpu& gpu, Index workspace_bytes) {
  if (product.gather && product.gather->is_depthwise)
    return {direct_plan(product, gpu, workspace_bytes)};
  std::vector<Plan> plans;
  Planner(product, gpu, workspace_bytes, plans, false).add_all();
  if (!product.gather && product.row_axes == 1)
    Planner(product.transposed(), gpu, workspace_bytes, plans, true).add_all();
  require_support(!plans.empty(), "a product of {} with {} bytes of shared memory for a block",
                  name_of(product.a.type), gpu.shared_per_block);
  std::ranges::stable_sort(plans, {}, &Plan::cycles);
  return plans;
}

}  // namespace warpsim::standins
