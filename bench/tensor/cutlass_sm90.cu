// CUTLASS's products for Hopper: TMA with multicast in clusters, `wgmma`, and specialised warps.
#define WORKLOAD_NAME "cutlass_sm90"
#include <cutlass/cutlass.h>
#include <cutlass/gemm/device/gemm_universal_adapter.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

#include "cutlass_launch.h"
#include "product.h"

using cute::Int;
using cutlass::half_t;
using cutlass::arch::OpClassTensorOp;
using cutlass::arch::Sm90;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

template <int kRows, int kColumns, class Schedule, class EpilogueSchedule>
struct Design {
  using Tile = cute::Shape<Int<kRows>, Int<kColumns>, Int<64>>;
  using Cluster = cute::Shape<Int<2>, Int<1>, Int<1>>;
  using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      Sm90, OpClassTensorOp, Tile, Cluster, cutlass::epilogue::collective::EpilogueTileAuto, float,
      float, void, RowMajor, 8, half_t, RowMajor, 8, EpilogueSchedule>::CollectiveOp;
  using Stages =
      cutlass::gemm::collective::StageCountAutoCarveout<sizeof(typename Epilogue::SharedStorage)>;
  using Loop = typename cutlass::gemm::collective::CollectiveBuilder<
      Sm90, OpClassTensorOp, half_t, RowMajor, 8, half_t, ColumnMajor, 8, float, Tile, Cluster,
      Stages, Schedule>::CollectiveOp;
  using Kernel =
      cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Loop, Epilogue>;
};

template <class Kernel>
Case gemm(Shape shape) {
  return [=](Checker& check) {
    const Product<half_t> p(shape);
    const auto strides = [](int64_t lines, int64_t length) {
      return cute::make_stride(length, Int<1>(), lines * length);
    };
    launch<cutlass::gemm::device::GemmUniversalAdapter<Kernel>>(
        {cutlass::gemm::GemmUniversalMode::kGemm,
         {p.m, p.n, p.k, p.batches},
         {p.a.device.ptr, strides(p.m, p.k), p.b.device.ptr, strides(p.n, p.k)},
         {{1, 0}, nullptr, strides(p.m, p.n), p.c.ptr, strides(p.m, p.n)}});
    p.check(check);
  };
}

constexpr auto cooperative =
    gemm<Design<128, 256, cutlass::gemm::KernelTmaWarpSpecializedCooperative,
                cutlass::epilogue::TmaWarpSpecializedCooperative>::Kernel>;
constexpr auto ping_pong = gemm<Design<64, 256, cutlass::gemm::KernelTmaWarpSpecializedPingpong,
                                       cutlass::epilogue::TmaWarpSpecialized>::Kernel>;

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {
                       cooperative({2048, 2048, 1024}),
                       ping_pong({2048, 2048, 1024}),
                       cooperative({1024, 3072, 768}),
                       cooperative({256, 512, 128}),
                       ping_pong({512, 768, 3072}),
                       ping_pong({3072, 2304, 512}),
                       cooperative({4096, 4096, 256}),
                       ping_pong({512, 512, 64, 24}),
                       cooperative({1024, 1024, 2048}),
                       cooperative({256, 4096, 2048}),
                       ping_pong({128, 8192, 1024}),
                       ping_pong({1024, 1024, 256}),
                   });
}
