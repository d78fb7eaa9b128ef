// The ways to run a product on a GPU, and a guess at the cycles of each.
#pragma once

#include <vector>

#include "common/gpu.h"
#include "gemm/product.h"

namespace warpsim::standins {

struct Plan {
  enum class Engine { kDirect, kThin, kFma, kMma, kWgmma };

  // Of a block, and one step of k.
  struct Tile {
    int rows;
    int columns;
    int depth = 0;
    int row_warps = 1;
    int column_warps = 1;
    int slices = 1;  // of warps, which share out k
  };

  Engine engine;
  Tile tile;
  int stages = 0;
  int cluster = 1;
  int blocks_per_sm = 1;
  int shared_bytes = 0;

  bool is_transposed = false;  // it is for Product::transposed()
  bool packs_a = false;        // into an aligned, k-major copy
  bool packs_b = false;
  int splits = 1;  // of k
  Index workspace_bytes = 0;
  double cycles = 0;

  [[nodiscard]] int threads() const;
  [[nodiscard]] Index row_tiles(const Product& product) const {
    return divide_up(product.rows, tile.rows * cluster);
  }
  [[nodiscard]] Index column_tiles(const Product& product) const {
    return divide_up(product.columns, tile.columns);
  }
  [[nodiscard]] Index blocks(const Product& product) const {
    return row_tiles(product) * cluster * column_tiles(product) * product.batches * splits;
  }
  [[nodiscard]] Index steps_per_tap(const Product& product) const;  // 0 unless TMA gathers along k
  [[nodiscard]] Index steps(const Product& product) const;
};

// Whether a convolution's groups are so narrow that tiles would be nearly empty.
constexpr bool is_depthwise(Index inputs, Index outputs) { return inputs * outputs <= 8; }

// The groups that one thread of the direct engine takes.
int groups_per_thread(const Product& product);

// The fastest first. There is at least one.
std::vector<Plan> plans_for(const Product& product, const Gpu& gpu, Index workspace_bytes);

// The view of an operand's packed copy. Its lines end in zeros.
View packed_view(const Product& product, const Operand& operand, void* data);
Index packed_bytes(const Product& product, const Operand& operand);

}  // namespace warpsim::standins
