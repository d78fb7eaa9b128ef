// The power of the tensor cores. A third of the SMs work, so that the board stays below its limit.
#include "power.h"
#include "products.h"

constexpr char kWorkRate[] = "units of work a ns";

template <Product P>
__global__ void __launch_bounds__(256) repeat(uint32_t* words, int turns) {
  load_tiles(words);
  Products<P> products(words);
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) products.multiply();
  keep(products.finish(), words);
}

template <Product P>
void measure(const std::string& name, Data random, int turns) {
  const int sms = sm_count() / 3;
  loads(
      name, kWorkRate, 8.0 * sms * Products<P>::kWork, turns,
      [=](int turns) { repeat<P><<<sms, 256, kTileBytes>>>(inputs(), turns); }, random);
}

// On all SMs the board meets its limit, and lowers its clock and its voltage until it keeps that.
void measure_at_limit() {
  constexpr Product kProduct = Product::kWarpgroup;
  load(
      "wgmma_at_limit", kWorkRate, 8.0 * sm_count() * Products<kProduct>::kWork, 4000,
      [](int turns) { repeat<kProduct><<<sm_count(), 256, kTileBytes>>>(inputs(), turns); },
      Data::kHalves);
}

void measure_all() {
  if (runs > 1 && !energy_counter().exists()) return;
  measure<Product::kHalf>("mma", Data::kHalves, 8000);
  measure<Product::kTf32>("mma_tf32", Data::kFloats, 8000);
  measure<Product::kInt8>("mma_int8", Data::kBits, 8000);
  measure<Product::kDouble>("mma_fp64", Data::kDoubles, 4000);
  if (attribute(cudaDevAttrComputeCapabilityMajor) != 9) return;
  measure<Product::kWarpgroup>("wgmma", Data::kHalves, 4000);
  measure_at_limit();
}
