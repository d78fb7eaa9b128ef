// Findings about what a kernel computes with.
#include "report/diagnosis/diagnosis.h"

namespace warpsim::report {

void Diagnosis::divergence() {
  const double lanes =
      ratio(m_.count("issued_thread_instructions"), m_.count("issued_warp_instructions"));
  if (lanes == 0 || lanes > 22) return;
  const double most = m_.threads / std::ceil(m_.threads / exec::kWarpSize);
  const bool is_by_shape = most <= 24;
  add({is_by_shape ? "partial_warps" : "divergence",
       (1 - lanes / exec::kWarpSize) * busiest(true).share,
       is_by_shape ? "warps that are not full" : "divergence",
       fmt::format("on average {:.0f} of a warp's 32 threads take part in an instruction", lanes),
       is_by_shape ? "Make the block's size a multiple of 32."
                   : "Give the threads of a warp the same path and the same number of turns, for "
                     "instance by sorting the work."},
      [](const Numbers& counts) {
        const double idle = 1 - ratio(number_of(counts, "lanes"),
                                      exec::kWarpSize * number_of(counts, "executions"));
        return number_of(counts, "executions") > 0 ? idle * number_of(counts, "issued") : 0;
      });
}

double Diagnosis::double_precision() {
  if (!m_.traits.contains(exec::kFloatsAsDoubles)) return 0;
  // Conversions go through the pipe for special functions.
  const double doubles = m_.count("pipe.fp64") + m_.count("pipe.special");
  const double share = ratio(doubles, doubles + m_.count("pipe.fp32") + m_.count("pipe.fp16") +
                                          m_.count("pipe.integer") + m_.count("pipe.multiply"));
  if (m_.count("pipe.fp64") == 0 || share < 0.3) return 0;
  add({"double_precision", share * std::max(busiest(true).share, running_ - memory_bound_),
       "accidental double precision",
       fmt::format("it stores only floats, but doubles and conversions take {} of its arithmetic",
                   percent(share)),
       "Write constants as 0.5f, not 0.5, and call sqrtf or expf: one double makes the whole "
       "expression double."},
      by({"double_instructions"}));
  return share;
}

double Diagnosis::idle_tensor_cores() {
  // Products for each element from L2. A matrix and a vector have 1.
  constexpr double kLeastReuse = 4;
  const bool has_halves = m_.traits.contains(exec::kHalfProducts);
  if (!(has_halves || m_.traits.contains(exec::kFloatProducts)) || m_.count("pipe.tensor") != 0)
    return 0;
  const double products = (m_.count("pipe.fp32") + m_.count("pipe.fp16")) * exec::kWarpSize;
  const double elements = m_.count("l2.read_sectors") * exec::kSectorBytes / (has_halves ? 2 : 4);
  if (ratio(products, elements) < kLeastReuse) return 0;
  // With floats they would round the factors, so that is only a second thought.
  const double share = has_halves ? 0.9 : 0.15;
  add({"idle_tensor_cores", share * running_, "idle tensor cores",
       fmt::format("it multiplies matrices of {} one element at a time",
                   has_halves ? "16-bit numbers" : "floats"),
       fmt::format("Use cuBLAS, CUTLASS or wmma{}.",
                   has_halves ? "" : ", if TF32 is precise enough")},
      by({"issued"}));
  return has_halves ? share : 0;
}

}  // namespace warpsim::report
