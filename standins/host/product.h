// The host's side of the kernels that multiply matrices. It is a library of its own, which is
// opened only when the simulator asks for it, since oneDNN is large and a real GPU has no use for
// it.
#pragma once

#include "base/host_job.h"
#include "common/types.h"
#include "kernels/gemm/arguments.h"

namespace warpsim::standins::host {

// What the kernel was compiled for. Each type is f16, bf16 or f32, and sums are in f32.
struct ProductKind {
  Type a;
  Type b;
  Type c;
  Type d;
  Type bias;
  Type stored_scalar;
  bool is_tf32;
  bool a_is_k_major;
  bool b_is_k_major;
  int space;  // the axes of the image whose patches A is; 0 for a plain matrix

  bool is_along_rows;
  int row_axes;
  bool reads_c;
  bool has_bias;
  kernels::Activation activation;

  int blocks_for_piece;  // 0 unless the kernel is persistent
};

}  // namespace warpsim::standins::host

// The caller owns the job.
extern "C" warpsim::HostJob* warpsim_product_job(const warpsim::standins::host::ProductKind& kind,
                                                 const void* arguments, warpsim::u64 blocks);
