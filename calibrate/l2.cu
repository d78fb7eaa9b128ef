// Latency, near and far, and rates of the interconnect and L2, for loads, stores and atomics.
#include "accesses.h"

static char* data;

// One load at a time, by `blockDim.x` lanes side by side.
__global__ void chase_lines(const uint32_t* words, int count, uint32_t nothing) {
  words += threadIdx.x;
  Stopwatch stopwatch;
#pragma unroll 4
  for (int i = 0; i < count; ++i) words += 32 + (__ldcg(words) & nothing);
  if (words == nullptr) each_latency[0] = 0;
}

static void latencies() {
  constexpr int kCount = 2048;
  latency<Step::kLoad>("l2.latency_reread_with_address", data, kCount * 128, kCount);
  figure("l2.latency_first_read_with_address", "cycles", [] {
    return median([] {
      stream<Kind::kStoreWide><<<16, 1024>>>(data, {kCount * 128, 32, 512, false}, 1);
      return chase_once<Step::kLoad>(data, kCount * 128, kCount);
    });
  });
  for (const int lanes : {8, 32}) {
    figure("l2.latency_of_" + std::to_string(4 * lanes) + "B", "cycles", [&] {
      return cycles(
                 [&] { chase_lines<<<1, lanes>>>(reinterpret_cast<uint32_t*>(data), kCount, 0); }) /
             kCount;
    });
  }
  percentiles("l2", {10, 90}, 2, [] { return zeroed<char>(18 * kMiB); });
  latency<Step::kAtomic>("l2.latency_atomic_with_address", data, kCount * 128, kCount);
  latency<Step::kStoreAndFence>("l2.latency_store_and_fence", data, kCount * 128, kCount / 2);
}

// `run(name, kind, pattern, count)` for accesses at random in what even a small L2 holds.
template <class Run>
void for_each_access(Run run) {
  const auto at_random = [](uint32_t lanes, uint32_t pitch) {
    return Pattern{2 * kMiB, lanes, pitch, true};
  };
  run("load_512B", stream<Kind::kLoadWide>, at_random(32, 512), 24);
  run("load_128B", stream<Kind::kLoad>, at_random(32, 128), 64);
  run("load_64B", stream<Kind::kLoad>, at_random(16, 64), 48);
  run("load_4B", stream<Kind::kLoad>, at_random(1, 32), 4);
  run("store_128B", stream<Kind::kStore>, at_random(32, 128), 48);
  run("store_64B", stream<Kind::kStore>, at_random(16, 64), 32);
  run("store_32B", stream<Kind::kStore>, at_random(8, 32), 24);
  run("store_4B", stream<Kind::kStore>, at_random(1, 32), 4);
  run("reduce_128B", stream<Kind::kReduce>, at_random(32, 128), 24);
  run("reduce_4B", stream<Kind::kReduce>, at_random(1, 32), 4);
  run("atomic_4B", stream<Kind::kAtomic>, at_random(1, 32), 4);
}

// The blocks of a cluster are in one group of SMs, which shares a way to L2.
static void rates(const std::string& who, int blocks, int scale, bool is_cluster = false) {
  for_each_access([&](const std::string& name, auto kernel, Pattern pattern, int count) {
    cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {static_cast<unsigned>(blocks), 1, 1};
    const cudaLaunchConfig_t launch{dim3(blocks), dim3(1024), 0, nullptr, &cluster, is_cluster};
    if (is_cluster)
      check(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    figure(who + "." + name, "pieces a cycle", [&] {
      return pieces_of(pattern, count * scale, blocks) / cycles([&] {
               check(cudaLaunchKernelEx(&launch, kernel, data, pattern, count * scale));
             });
    });
  });
}

static void contended_rates() {
  const int all = all_blocks();
  const Pattern line{128, 32, 128, false}, word{128, 1, 128, false, 1};
  rate<Kind::kLoad>("l2.load_one_line", data, line, 16, all);
  rate<Kind::kLoad>("l2.load_one_word", data, word, 16, all);
  rate<Kind::kStore>("l2.store_one_line", data, line, 4, all);
  rate<Kind::kStore>("l2.store_one_word", data, word, 4, all);
  rate<Kind::kReduce>("l2.reduce_one_line", data, line, 4, all);
  rate<Kind::kReduce>("l2.reduce_one_word", data, word, 4, all);
  rate<Kind::kAtomic>("l2.atomic_one_word", data, word, 4, all);
  rate<Kind::kReduce>("l2.reduce_4B_in_64KiB", data, {64 * kKiB, 1, 4, true}, 4, all);
  rate<Kind::kReduce>("l2.reduce_4B_in_4KiB", data, {4 * kKiB, 1, 4, true}, 1, all);
}

void measure_all() {
  data = zeroed<char>(4 * kMiB);
  latencies();
  rates("one_sm", 1, 4);
  if (attribute(cudaDevAttrClusterLaunch) != 0) {
    rates("two_sms", 2, 4, true);
    rates("one_group", 16, 2, true);
  }
  rates("l2", all_blocks(), 2);
  rate<Kind::kLoadL1>("l2.load_4B_through_l1", data, {2 * kMiB, 1, 4, true}, 8, all_blocks());
  rate<Kind::kStore>("l2.store_4B_sector_apart", data, {2 * kMiB, 1, 32, false}, 8, all_blocks());
  contended_rates();
}
