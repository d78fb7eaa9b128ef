// `cp.async`, mbarriers, bulk copies, fences, cache hints and the dynamic stack.
#include "hopper.h"

constexpr int kThreads = 128;
constexpr int kWords = 2048;

__global__ void small_copies(const uint32_t* in, uint32_t* out) {
  __shared__ __align__(16) uint32_t tile[8][kThreads][4];
  const uint32_t t = threadIdx.x;
  for (auto& row : tile) *reinterpret_cast<uint4*>(row[t]) = {1, 2, 3, 4};
  const uint32_t* from = in + (t * 37 % kThreads) * 4;
  uint64_t policy;
  asm("createpolicy.fractional.L2::evict_last.L2::evict_unchanged.b64 %0, 0.25;" : "=l"(policy));
#define COPY(row, text)                                \
  PTX("{.reg .pred p; setp.lt.u32 p, %2, 5;" text "}", \
      IN("r"(in_shared(tile[row][t])), "l"(from), "r"(t % 17), "l"(policy), "r"(t % 5)))
  COPY(0, "cp.async.ca.shared.global [%0], [%1], 4;");
  COPY(1, "cp.async.ca.shared::cta.global.L2::64B [%0+8], [%1+8], 8; cp.async.commit_group;");
  COPY(2, "cp.async.cg.shared.global.L2::128B [%0], [%1], 16;");
  COPY(3, "cp.async.cg.shared.global [%0], [%1], 16, %2; cp.async.commit_group;");
  COPY(
      4,
      "cp.async.ca.shared.global [%0], [%1], 4, %4; cp.async.commit_group; cp.async.wait_group 1;");
  out[8 * kThreads * 4 + t] = tile[3][t][0] + tile[0][t][0];
  COPY(5, "cp.async.cg.shared.global [%0], [%1], 16, p;");
  COPY(6, "cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %3;");
  COPY(7, "cp.async.ca.shared.global.L2::cache_hint [%0], [%1], 8, p, %3; cp.async.wait_all;");
  __syncthreads();
  for (int i = t; i < 8 * kThreads * 4; i += kThreads) out[i] = (&tile[0][0][0])[i];
}

// What one thread sees of a barrier's phases.
__global__ void phases(const uint32_t*, uint32_t* out) {
  __shared__ uint64_t barrier;
  if (threadIdx.x != 0) return;
  uint64_t state = 0;
#define STEP(text)                                                                              \
  PTX("{.reg .pred p, q; .reg .b32 a, b;" text                                                  \
      "mbarrier.test_wait.parity.shared.b64 p, [%2], 0; selp.u32 a, 1, 0, p;"                   \
      "mbarrier.test_wait.acquire.cta.b64 q, [%3], %1; selp.u32 b, 2, 0, q; or.b32 %0, a, b;}", \
      : "=r"(*out++), "+l"(state)                                                               \
      : "r"(in_shared(&barrier)), "l"(&barrier))
  const auto count_pending = [&] {
    PTX("mbarrier.pending_count.b64 %0, %1;", : "=r"(*out++) : "l"(state));
  };
  STEP("mbarrier.init.shared.b64 [%2], 7; mbarrier.arrive.noComplete.shared.b64 %1, [%2], 2;");
  count_pending();
  STEP("mbarrier.arrive_drop.noComplete.b64 %1, [%3], 2;");
  count_pending();
  STEP("mbarrier.arrive.shared::cta.b64 %1, [%2], 2;");
  STEP("mbarrier.arrive.b64 %1, [%3];");
  STEP("mbarrier.arrive.noComplete.shared.b64 %1, [%2], 1;");
  count_pending();
  STEP(
      "mbarrier.expect_tx.relaxed.cta.shared.b64 [%2], 100; mbarrier.arrive_drop.shared.b64 %1, "
      "[%2], 3;");
  STEP("mbarrier.arrive.expect_tx.release.cluster.b64 %1, [%3], 28;");
  STEP("mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 [%2], 127;");
  STEP("mbarrier.complete_tx.relaxed.cta.b64 [%3], 1;");
  STEP(
      "mbarrier.complete_tx.relaxed.cta.shared.b64 [%2], 16; mbarrier.arrive.shared.b64 %1, [%2];");
  STEP("mbarrier.try_wait.shared.b64 p, [%2], %1, 500; @p trap;");
  STEP("mbarrier.arrive_drop.expect_tx.shared.b64 %1, [%2], 16;");
  STEP("mbarrier.arrive.shared.b64 %1, [%2];");
  STEP(
      "mbarrier.inval.shared.b64 [%2]; mbarrier.init.b64 [%3], 2; mbarrier.arrive.shared.b64 %1, "
      "[%2];");
}

// The first warp's lanes copy and the other warps sum, through two buffers.
__global__ void pipeline(const uint32_t* in, uint32_t* out) {
  __shared__ __align__(16) uint32_t buffers[2][32];
  __shared__ Mbarrier full[2], empty[2];
  const uint32_t t = threadIdx.x;
  if (t < 2) full[t].init(32), empty[t].init(kThreads - 32);
  __syncthreads();
  uint32_t sum = 0;
  for (int turn = 0; turn < 40; ++turn) {
    const int slot = turn % 2;
    if (t >= 32) {
      full[slot].wait(turn / 2 % 2);
      sum = sum * 3 + buffers[slot][t * 5 % 32];
      empty[slot].arrive_in(0);
      continue;
    }
    empty[slot].wait((turn / 2 + 1) % 2);
    PTX("cp.async.ca.shared.global [%0], [%1], 4;",
        IN("r"(in_shared(&buffers[slot][t])), "l"(in + turn * 32 + t)));
    if (turn % 3 == 0) {
      PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", IN("r"(full[slot].address())));
    } else {
      PTX("cp.async.mbarrier.arrive.b64 [%0]; mbarrier.arrive.b64 _, [%0];", IN("l"(&full[slot])));
    }
  }
  out[t] = sum;
}

// One lane waits for another of its own warp.
__global__ void within_warp(const uint32_t* in, uint32_t* out) {
  __shared__ Mbarrier turns[32];
  __shared__ volatile uint32_t value;
  const uint32_t t = threadIdx.x;
  if (t >= 32) return;
  turns[t].init(1);
  value = 0;
  __syncwarp();
  if (t != 31) turns[t].wait(0);
  out[t] = value = value * 3 + in[t];
  if (t != 0) turns[t - 1].arrive_in(0);
}

__global__ void bulk(const uint32_t* in, uint32_t* out) {
  __shared__ __align__(16) uint32_t tile[kWords];
  __shared__ Mbarrier barrier;
  const uint32_t t = threadIdx.x;
  if (t == 0) barrier.init(4);
  __syncthreads();
  uint64_t policy;
  asm("createpolicy.range.global.L2::evict_first.b64 %0, [%1], 128, 256;" : "=l"(policy) : "l"(in));
  if (t < 4) {
    barrier.arrive_expecting(kWords);
    PTX("cp.async.bulk.prefetch.L2.global [%1], %2;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint [%0], "
        "[%1], %2, [%3], %4;",
        IN("r"(in_shared(tile) + t * kWords), "l"(in + (3 - t) * kWords / 4), "r"(kWords),
           "r"(barrier.address()), "l"(policy)));
  }
  barrier.wait(0);
  for (int i = t; i < kWords; i += kThreads) tile[i] += i;
  PTX("fence.proxy.async.shared::cta;", ALONE);
  __syncthreads();
  if (t != 0) return;
  PTX("cp.async.bulk.global.shared::cta.bulk_group [%0+16], [%1], 4096; cp.async.bulk.commit_group;"
      "cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint [%0+4128], [%1+4096], 48, %2;"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 1; cp.async.bulk.wait_group 0;",
      IN("l"(out), "r"(in_shared(tile)), "l"(policy)));
  out[0] = out[1034];
}

// clang-format off
#define REDUCTIONS(X) \
  X("add.u32") X("add.s32") X("add.u64") X("add.f32") X("add.f64") \
  X("add.noftz.f16") X("add.noftz.bf16") X("min.u32") X("min.s32") X("min.u64") \
  X("min.s64") X("min.f16") X("min.bf16") X("max.u32") X("max.s32") \
  X("max.u64") X("max.s64") X("max.f16") X("max.bf16") X("inc.u32") \
  X("dec.u32") X("and.b32") X("or.b32") X("xor.b32") X("and.b64") \
  X("or.b64") X("xor.b64")
// clang-format on

__global__ void reduce(const uint32_t* in, uint32_t* out) {
  __shared__ __align__(16) uint32_t tile[kWords];
  for (int i = 0; i < kWords; ++i) tile[i] = in[i];
  PTX("fence.proxy.async;", ALONE);
#define REDUCE(text)                                                                   \
  PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group." text " [%0], [%1], 8192;", \
      IN("l"(out), "r"(in_shared(tile))));                                             \
  out += kWords;
  REDUCTIONS(REDUCE)
  PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;", ALONE);
}

__device__ __noinline__ uint32_t on_stack(const uint32_t* in, int count, int depth) {
  auto* values = static_cast<uint32_t*>(alloca(count * 4));
  for (int i = 0; i < count; ++i) values[i] = in[i + depth];
  const uint32_t inner = depth == 0 ? 0 : on_stack(in, count + 1, depth - 1);
  return inner * 7 + values[in[0] % count];
}

__global__ void stack(const uint32_t* in, uint32_t* out) {
  const uint32_t t = threadIdx.x;
  for (int turn = 0; turn < 50; ++turn) out[t] += on_stack(in + t + turn, 1 + t % 7, t % 3);
}

__global__ void saved_stack(const uint32_t*, uint32_t* out) {
  const uint32_t t = threadIdx.x;
  for (int turn = 0; turn < 50; ++turn) {
    PTX("{.reg .b64 s, a; .reg .b32 w, x, y; stacksave.u64 s; alloca.u64 a, %1, 64; st.local.u32 "
        "[a], %0;"
        "stacksave.u32 w; alloca.u32 x, 16; st.local.u32 [x], 5; ld.local.u32 y, [x]; "
        "stackrestore.u32 w;"
        "ld.local.u32 %0, [a]; add.u32 %0, %0, y; cvt.u32.u64 y, a; and.b32 y, y, 63; add.u32 %0, "
        "%0, y;"
        "stackrestore.u64 s;}",
        : "+r"(out[t])
        : "l"(uint64_t{100 + t}));
  }
}

__constant__ uint32_t first_constant[3], second_constant;
__device__ uint32_t in_global;

__global__ void spaces(const uint32_t*, uint32_t* out) {
  __shared__ uint32_t in_block;
  uint32_t own = 0;
  const uint32_t* places[] = {&first_constant[2], &second_constant, &in_global, &in_block, &own};
  PTX("{.reg .pred p, q; isspacep.const p, %1; isspacep.local q, %1; selp.u32 %0, 1, 0, p; @q "
      "add.u32 %0, %0, 2;}",
      : "=r"(out[threadIdx.x])
      : "l"(places[threadIdx.x % 5]));
}

// None of these may change a result.
__global__ void hints(const uint32_t* in, uint32_t* out) {
  const uint32_t t = threadIdx.x;
  PTX("{.reg .b64 p, a, b; .reg .b128 q; createpolicy.fractional.L2::evict_first.b64 p; "
      "createpolicy.cvt.L2.b64 a, %2;"
      "applypriority.global.L2::evict_normal [%0], 128; discard.global.L2 [%3], 128; pmevent 3; "
      "pmevent.mask 5;"
      "prefetch.global.L2::evict_last [%0]; prefetchu.L1 [%0]; griddepcontrol.launch_dependents; "
      "griddepcontrol.wait;"
      "ld.global.L2::cache_hint.v2.b64 {a, b}, [%0], p; fence.proxy.alias; membar.proxy.alias; "
      "fence.proxy.async.global;"
      "fence.acquire.sync_restrict::shared::cluster.cluster; "
      "fence.release.sync_restrict::shared::cta.cluster;"
      "fence.proxy.async::generic.release.sync_restrict::shared::cta.cluster; fence.sc.cluster; "
      "fence.acq_rel.cta;"
      "membar.cta; membar.sys; nanosleep.u32 20; st.global.L2::cache_hint.v2.b64 [%1], {b, a}, p;"
      "ld.relaxed.gpu.global.b128 q, [%0+16]; st.global.b128 [%1+16], q;}",
      IN("l"(in + t / 8 * 32), "l"(out + t * 8), "l"(uint64_t{0}), "l"(out + 6 * kWords)));
}

int main() {
  const uint32_t* in = random_array<uint32_t>(kWords);
  const auto run = [in](const char* name, void (*kernel)(const uint32_t*, uint32_t*)) {
    uint32_t* out = shared_array<uint32_t>(8 * kWords);
    kernel<<<1, kThreads>>>(in, out);
    finish();
    show_digest(name, out, 4 * kWords);
  };
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  run("small copies", small_copies);
  run("phases", phases);
  run("pipeline", pipeline);
  run("within a warp", within_warp);
  run("bulk copies", bulk);

  run("hints", hints);
  run("spaces", spaces);

#define NAME(text) text,
  const std::vector<std::string> names{REDUCTIONS(NAME)};
  uint32_t* operands = random_array<uint32_t>(kWords);
  uint32_t* sums = random_array<uint32_t>(names.size() * kWords);
  // Subnormal numbers, zeros of both signs, and small counts.
  for (size_t i = 0; i < names.size() * kWords; ++i) {
    const uint32_t mask = i % kWords < 200   ? 0x807F8003
                          : i % kWords < 400 ? 0x80008001
                          : i % kWords < 600 ? 7
                                             : ~0U;
    sums[i] &= mask;
    operands[i % kWords] &= mask;
  }
  reduce<<<1, 1>>>(operands, sums);
  finish();
  for (size_t i = 0; i < names.size(); ++i) show_digest(names[i], sums + i * kWords, kWords);
  run("the stack", stack);
  run("a saved stack", saved_stack);
}
