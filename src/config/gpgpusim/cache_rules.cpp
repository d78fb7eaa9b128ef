// Shared memory and the caches.
#include <algorithm>
#include <cmath>

#include "config/gpgpusim/rules.h"

namespace warpsim::config::gpgpusim {
namespace {

using Sources = Translation::Sources;

constexpr double kLineBytes = 128;
constexpr double kSectorBytes = 32;
constexpr Range kSectorToLine{kSectorBytes, kLineBytes};
constexpr double kMostWays = 128;
constexpr Range kMshrs{1, 65536};
constexpr const char* kL1 = "-gpgpu_cache:dl1";
constexpr const char* kL2 = "-gpgpu_cache:dl2";

bool exists(const Translation& to, const std::string& cache) { return to.has(cache, "SETS"); }

Sources shape_of(Translation& to, const std::string& cache) {
  return {to.use(cache, "SETS"), to.use(cache, "LINE_BYTES"), to.use(cache, "WAYS")};
}

double product_of(const Sources& factors) {
  double product = 1;
  for (const Setting& factor : factors) product *= factor.real(1);
  return product;
}

// The least that a cache holds, and the values that make it so.
struct Room {
  double bytes;
  Sources sources;
};

// What L1 and L2 have in common. `level` begins the keys.
void organisation(Translation& to, const std::string& level, const std::string& cache,
                  const Room& room) {
  const Setting ways = to.use(cache, "WAYS");
  const double lines = std::max(std::floor(room.bytes / kLineBytes), 1.0);
  Sources sources = lines < std::min(ways.real(), kMostWays) ? room.sources : Sources{};
  sources.push_back(ways);
  to.set_whole(level + ".ways", ways.real(), {1, std::min(lines, kMostWays)}, sources);
  const Setting line = to.use(cache, "LINE_BYTES");
  if (line.real() != kLineBytes) to.remark({line}, "the cache has lines of 128 bytes");
  const Setting kind = to.use(cache, "KIND");
  to.set_power_of_two(level + ".fetch_size", kind.means("S") ? kSectorBytes : line.real(),
                      kSectorToLine, {line});
  const Setting replace = to.use(cache, "REPLACE");
  to.set(level + ".replacement", replace.means("F") ? "fifo" : "lru", {replace});
  const Setting entries = to.use(cache, "ENTRIES");
  to.set_whole(level + ".mshrs", entries.real(), kMshrs, {entries});
}

void shared_memory(Translation& to) {
  const Setting size = to.use("-gpgpu_shmem_size");
  to.set("shared.size", size.number(), {size});
  to.set("shared.reserved", 0, {size});
  const Setting latency = to.use("-gpgpu_smem_latency");
  to.set_whole("shared.latency", latency.real(), kFromOne, {latency});
  // GPGPU-Sim's default of 16 banks is meant for half warps, which the model does not have.
  if (!to.is_stated("-gpgpu_shmem_num_banks")) return;
  const Setting banks = to.use("-gpgpu_shmem_num_banks");
  to.set_power_of_two("shared.banks", static_cast<double>(*banks.integer()), {8, 32}, {banks});
}

// The model has no list of sizes, but a least one and a step.
void carve_outs(Translation& to, double most) {
  const Setting list = to.use("-gpgpu_shmem_option");
  std::set<double> sizes{most};
  for (const Setting& size : list.parts(',', 1, 64, "sizes in KB, such as 0,8,16"))
    sizes.insert(size.real() * kKiB);
  const double least = *sizes.begin();
  const double step = most == 0 ? 0 : *sizes.upper_bound(0);
  to.set("shared.granularity", step, {list});
  to.set("shared.least", least, {list, to.use("-gpgpu_shmem_size")});
  double next = least;
  for (const double size : sizes) {
    if (size != next) {
      return to.remark({list}, fmt::format("shared memory takes {} to {} KB in steps of {} KB",
                                           least / kKiB, most / kKiB, step / kKiB));
    }
    next = std::min(size + step, most);
  }
}

Room unified_l1_size(Translation& to, const Setting& shared) {
  const Setting unified = to.use("-gpgpu_unified_l1d_size");
  to.set("l1.size", unified.real() * kKiB, {shared, unified});
  carve_outs(to, shared.real());
  // GPGPU-Sim's L1 gives up ways to shared memory, and ours sets.
  if (exists(to, kL1))
    to.remark({to.use(kL1, "WAYS")}, "L1's size stays what -gpgpu_unified_l1d_size says");
  return {unified.real() * kKiB - shared.real(), {unified, shared}};
}

Room separate_l1_size(Translation& to, const Setting& shared) {
  Sources sources = exists(to, kL1) ? shape_of(to, kL1) : Sources{};
  const double bytes = sources.empty() ? kLineBytes : product_of(sources);
  sources.push_back(shared);
  const double total = shared.real() + bytes;
  to.set_whole("l1.size", total, {8 * kKiB, kFromOne.most}, sources);
  to.set("shared.granularity", kLineBytes, {shared});
  to.set("shared.least", shared.number(), {shared});
  return {std::max<double>(total, 8 * kKiB) - shared.real(), sources};
}

void l1_writes(Translation& to) {
  const Setting write = to.use(kL1, "WRITE");
  const bool evicts = !write.means("T") && !write.means("B");
  to.set("l1.write_policy",
         evicts             ? "write_evict"
         : write.means("T") ? "write_through"
                            : "write_back",
         {write});
  if (evicts && !write.means("E")) to.remark({write}, "E is used in its place");
  const Setting allocate = to.use(kL1, "WRITE_ALLOC");
  to.set("l1.write_allocate", !allocate.means("N"), {allocate});
  if (allocate.means("N")) return;
  if (evicts) {
    to.remark({write, allocate}, "an L1 that evicts on a write never allocates on one");
  } else if (!allocate.means("L")) {
    to.remark({allocate}, "L is used in its place");
  }
}

void l1(Translation& to) {
  const Setting latency = to.use("-gpgpu_l1_latency");
  to.set_whole("l1.latency", latency.real(), kFromOne, {latency});
  const Setting banks = to.use("-gpgpu_l1_banks");
  to.set_power_of_two("l1.tag_banks", banks.real(1), {1, 16}, {banks});

  const Setting shared = to.use("-gpgpu_shmem_size");
  const Setting adaptive = to.use("-gpgpu_adaptive_cache_config");
  const bool is_unified = adaptive.number() == 1 && to.use("-gpgpu_unified_l1d_size").number() != 0;
  if (adaptive.number() == 1 && !is_unified)
    to.remark({adaptive}, "without -gpgpu_unified_l1d_size, L1 keeps the size of dl1");
  const Room room = is_unified ? unified_l1_size(to, shared) : separate_l1_size(to, shared);
  if (!exists(to, kL1)) {
    to.set("l1.ways", 1, {to.use(kL1)});
    to.set("l1.miss_queue", 32, {to.use(kL1)});
    return;
  }
  organisation(to, "l1", kL1, room);
  l1_writes(to);
  const Setting merges = to.use(kL1, "MERGES");
  to.set_whole("l1.mshr_targets", merges.real(), kMshrs, {merges});
  // Stores count against this limit too, and it must not bind before the MSHRs do.
  const Setting entries = to.use(kL1, "ENTRIES");
  to.set("l1.requests_in_flight", std::clamp(entries.real(), 512.0, kMshrs.most), {entries});
  const Setting queue = to.use(kL1, "MISS_QUEUE");
  to.set("l1.miss_queue", queue.number(), {queue});
}

void l2_writes(Translation& to) {
  const Setting write = to.use(kL2, "WRITE");
  to.set("l2.write_policy", write.means("B") ? "write_back" : "write_through", {write});
  if (!write.means("B") && !write.means("T")) to.remark({write}, "T is used in its place");
  const Setting allocate = to.use(kL2, "WRITE_ALLOC");
  to.set("l2.write_allocate",
         allocate.means("N")   ? "none"
         : allocate.means("L") ? "lazy_fetch"
                               : "fetch_on_write",
         {allocate});
  if (allocate.means("W")) to.remark({allocate}, "F is used in its place");
}

void l2(Translation& to) {
  const Setting core = to.use("-gpgpu_clock_domains", "CORE");
  const Setting clock = to.use("-gpgpu_clock_domains", "L2");
  to.set("l2.clock_ratio", clock.positive_real() / core.positive_real(), {clock});
  Sources factors{to.use("-gpgpu_n_mem"), to.use("-gpgpu_n_sub_partition_per_mchannel")};
  const double slices = product_of(factors);
  to.set("l2.slices", slices, factors);
  to.set("l2.partitions", 1, factors);

  constexpr double kLeastBytes = 16 * kKiB;
  if (!exists(to, kL2)) {
    // The slices remain as the way to DRAM, so they need a valid shape.
    const Setting none = to.use(kL2);
    to.set("l2.size", std::max(kLineBytes * slices, kLeastBytes), {none});
    to.set("l2.ways", 1, {none});
    for (const char* key : {"l2.fetch_size", "l2.read_width", "l2.write_width"})
      to.set(key, kSectorBytes, {none});
    return;
  }
  const Sources shape = shape_of(to, kL2);
  factors.insert(factors.end(), shape.begin(), shape.end());
  to.set_whole("l2.size", product_of(factors), {kLeastBytes, kFromOne.most}, factors);
  organisation(to, "l2", kL2, {product_of(shape), shape});
  l2_writes(to);
  Setting port = to.use(kL2, "PORT_BYTES");
  if (port.number() == 0) port = to.use(kL2, "LINE_BYTES");
  to.set_power_of_two("l2.read_width", port.real(), kSectorToLine, {port});
  to.set_power_of_two("l2.write_width", port.real(), kSectorToLine, {port});
}

// A cache cannot be both off and perfect, and what never misses has no use for the way past it.
void bypassed_or_perfect(Translation& to) {
  const Setting perfect = to.use("-gpgpu_perfect_mem");
  const Setting skip = to.use("-gpgpu_gmem_skip_L1D");
  const bool is_perfect = perfect.number() == 1;
  to.set("l1.perfect", is_perfect, {perfect});
  to.set("l1.enabled", is_perfect || (exists(to, kL1) && skip.number() == 0), {perfect, skip});
  if (is_perfect) {
    to.remark({perfect}, "every load and store hits in L1, and atomics still travel to L2");
  } else if (skip.number() == 1 && exists(to, kL1)) {
    to.remark({skip}, "local and texture accesses go past L1 too");
  }

  const Setting ideal = to.use("-l2_ideal");
  const bool is_ideal = is_perfect || ideal.number() == 1;
  to.set("l2.perfect", is_ideal, {perfect, ideal});
  // GPGPU-Sim's default keeps only textures in L2, which a file that is silent hardly means.
  const std::string textures = "-gpgpu_cache:dl2_texture_only";
  const bool is_for_textures = !is_ideal && to.is_stated(textures) && to.use(textures).means("1");
  if (is_for_textures) to.remark({to.use(textures)}, "texture accesses go past L2 too");
  to.set("l2.enabled", is_ideal || (exists(to, kL2) && !is_for_textures), {ideal});
}

void instruction_cache(Translation& to) {
  constexpr Range kSizes{kKiB, 8 * kMiB};
  const Setting perfect = to.use("-gpgpu_perfect_inst_const_cache");
  if (perfect.number() == 1) {
    to.set("fetch.group_size", kSizes.most, {perfect});
    to.set("fetch.group_latency", 0, {perfect});
    return;
  }
  to.remark({perfect}, "instruction fetches can miss, but reads of constants still always hit");
  if (!exists(to, "-gpgpu_cache:il1")) return;
  const Sources shape = shape_of(to, "-gpgpu_cache:il1");
  // It must hold as many instructions, and ours take 16 bytes where GPGPU-Sim's take 8.
  to.set_whole("fetch.size", 2 * product_of(shape), kSizes, shape);
}

}  // namespace

void map_caches(Translation& to) {
  shared_memory(to);
  l1(to);
  l2(to);
  bypassed_or_perfect(to);
  instruction_cache(to);
}

}  // namespace warpsim::config::gpgpusim
