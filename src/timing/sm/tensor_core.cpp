#include "timing/sm/tensor_core.h"

namespace warpsim::timing {
namespace {

const config::Option<Cycles> kLatency{
    "warpgroup.latency", "49", {1, 100000}, "Cycles from the end of a wgmma's work to its results"};
const config::Option<double> kInterval{"warpgroup.interval",
                                       "2",
                                       {0.01, 1000},
                                       "Cycles for 1024 half-precision multiply-adds of a wgmma"};

}  // namespace

TensorCore::TensorCore(const config::Config& config)
    : latency_(config[kLatency]), interval_(Ticks::of(config[kInterval])) {}

TensorCore::Outcome TensorCore::multiply(Cycle now, u32 work, Cycle fed) {
  const Cycle start = port_.reserve(now, interval_ * work);
  port_.hold_until(fed);
  return {port_.free_at() + latency_, port_.free_at() - start};
}

}  // namespace warpsim::timing
