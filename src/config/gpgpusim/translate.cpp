// docs/from-gpgpusim.md has these rules as a table.
#include "config/gpgpusim/translate.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "config/gpgpusim/strings.h"

namespace warpsim::config::gpgpusim {
namespace {

constexpr u64 kLineBytes = 128;
constexpr u64 kSectorBytes = 32;
constexpr u64 kMostWays = 128;
constexpr u64 kHeaderBytes = 8;  // of a packet in GPGPU-Sim's network

// Options that have no key because the model always behaves as this value says.
constexpr std::pair<std::string_view, std::string_view> kAlwaysSo[] = {
    {"-gpgpu_cache:dl2_texture_only", "0"},
    {"-gpgpu_cdp_enabled", "0"},
    {"-gpgpu_deadlock_detect", "1"},
    {"-gpgpu_flush_l1_cache", "1"},
    {"-gpgpu_gmem_skip_L1D", "0"},
    {"-gpgpu_heap_size_limit", "8388608"},
    {"-gpgpu_max_concurrent_kernel", "128"},
    {"-gpgpu_max_insn_issue_per_warp", "1"},
    {"-gpgpu_perf_sim_memcpy", "1"},
    {"-gpgpu_perfect_inst_const_cache", "1"},
    {"-gpgpu_perfect_mem", "0"},
    {"-gpgpu_ptx_convert_to_ptxplus", "0"},
    {"-gpgpu_ptx_instruction_classification", "0"},
    {"-gpgpu_ptx_save_converted_ptxplus", "0"},
    {"-gpgpu_registers_per_block", "65536"},
    {"-gpgpu_shmem_limited_broadcast", "0"},
    {"-gpgpu_shmem_num_banks", "32"},
    {"-gpgpu_shmem_warp_parts", "1"},
    {"-gpgpu_stack_size_limit", "1024"},
    {"-gpgpu_sub_core_model", "1"},
    {"-gpgpu_tensor_core_avail", "1"},
    {"-network_mode", "2"},
    {"-power_simulation_enabled", "0"},
    {"-trace_enabled", "0"},
    {"-visualizer_enabled", "0"}};

double real(const Setting& setting, u64 least = 0) {
  return static_cast<double>(setting.number(least));
}

double at_least_one(double value) { return std::max(1.0, std::round(value)); }

std::string_view replacement(const CacheString& cache) { return cache.is_fifo ? "fifo" : "lru"; }

class Translator {
 public:
  Translator(const std::string& file, const std::string& text, Config& config)
      : options_(file, text), config_(config) {}

  void run() {
    device();
    cores();
    scheduler();
    pipes();
    shared_and_l1();
    interconnect();
    l2();
    dram();
    address_mapping();
    mode_and_limits();
    check_the_rest();
  }

  [[nodiscard]] std::string notice() const {
    if (options_.is_empty()) return "it sets no option, so the GPU is GPGPU-Sim's default one";
    std::vector<std::string> parts;
    if (const std::vector<std::string> unused = options_.unused(); !unused.empty())
      parts.push_back("these options have no counterpart, and no effect: " + joined(unused, " "));
    if (!approximated_.empty())
      parts.push_back("these get the nearest that the model has: " + joined(approximated_, " "));
    return joined(parts, "; ");
  }

 private:
  using Sources = std::initializer_list<Setting>;

  // A wrong value is blamed on the one of its sources that the file states last.
  template <class T>
  void set(const std::string& key, const T& value, Sources sources) {
    const Setting& last = *std::ranges::max_element(sources, {}, &Setting::order);
    config_.set(key, fmt::format("{}", value), fmt::format("{}: {}", last.place, last.name));
  }

  void copy(const std::string& key, std::string_view option, u64 least = 0) {
    const Setting setting = options_.use(option);
    set(key, std::max(setting.number(), least), {setting});
  }

  void approximate(const Setting& setting) {
    if (setting.order != 0 && std::ranges::count(approximated_, setting.name) == 0)
      approximated_.push_back(setting.name);
  }

  // The model has powers of two from `least` to `most`.
  u64 nearest_power(u64 value, u64 least, u64 most, const Setting& source) {
    const u64 power = std::clamp(std::bit_floor(value), least, most);
    if (power != value) approximate(source);
    return power;
  }

  enum Domain { kCore, kNetwork, kL2, kDram };
  double megahertz(Domain domain) {
    return clocks().fields(':', 4, 4, "CORE:INTERCONNECT:L2:DRAM, in MHz")[domain].positive_real();
  }
  Setting clocks() { return options_.use("-gpgpu_clock_domains"); }

  void device() {
    const Setting major = options_.use("-gpgpu_compute_capability_major");
    const Setting minor = options_.use("-gpgpu_compute_capability_minor");
    set("device.compute_capability", fmt::format("{}.{}", major.number(), minor.number()),
        {major, minor});
    // Programs tell a simulator by this prefix.
    set("device.name", "GPGPU-Sim_v4.2 config on warpsim", {major});
    set("device.ecc", false, {major});
    // GPGPU-Sim reports 2 GB but lets a program allocate more.
    set("dram.size", "32GiB", {major});
  }

  void cores() {
    const Setting clusters = options_.use("-gpgpu_n_clusters");
    const Setting cores = options_.use("-gpgpu_n_cores_per_cluster");
    set("sm.count", real(clusters, 1) * real(cores, 1), {clusters, cores});
    set("sm.clock_mhz", megahertz(kCore), {clocks()});
    const std::vector<Setting> pipeline =
        options_.use("-gpgpu_shader_core_pipeline").fields(':', 2, 3, "THREADS:32");
    if (pipeline[1].number() != 32) pipeline[1].refuse("warps of 32 threads");
    set("sm.max_threads", pipeline[0].number(), {pipeline[0]});
    copy("sm.max_blocks", "-gpgpu_shader_cta");
    copy("sm.registers", "-gpgpu_shader_registers");
    copy("sm.sub_cores", "-gpgpu_num_sched_per_core");

    copy("launch.overhead", "-gpgpu_kernel_launch_latency");
    copy("launch.block_latency", "-gpgpu_TB_launch_latency", 1);
    // Each cluster can start a block in every cycle.
    set("launch.block_interval", std::max(0.01, 1 / real(clusters)), {clusters});
    set("launch.warp_interval", 0, {clusters});
  }

  void scheduler() {
    constexpr std::string_view kForm = "lrr, gto, rrr, old, two_level_active or warp_limiting";
    const Setting setting = options_.use("-gpgpu_scheduler");
    const std::string name = lowercase(setting.fields(':', 1, 4, kForm)[0].text);
    const bool takes_turns = name == "lrr" || name == "rrr" || name == "two_level_active";
    if (!takes_turns && name != "gto" && name != "old" && name != "warp_limiting")
      setting.refuse(kForm);
    if (name != "lrr" && name != "gto") approximate(setting);
    set("sm.warp_scheduler", takes_turns ? "round_robin" : "greedy_oldest", {setting});
  }

  // With none of its own, an instruction runs on another kind of unit.
  Setting units(std::string_view option, std::string_view substitute) {
    const Setting own = options_.use(option);
    return own.number() != 0 ? own : options_.use(substitute);
  }

  // GPGPU-Sim counts an SM's units, and we give each sub-core one pipe of a kind. `pieces` is the
  // number of our instructions that make one of its.
  void pipe(const std::string& name, const Setting& latency, const Setting& interval,
            const Setting& units, double pieces = 1) {
    const Setting schedulers = options_.use("-gpgpu_num_sched_per_core");
    set("pipe." + name + "_latency", at_least_one(real(latency) / pieces), {latency});
    set("pipe." + name + "_interval",
        at_least_one(real(interval) * real(schedulers) / real(units, 1) / pieces),
        {interval, units, schedulers});
  }

  std::vector<Setting> by_operation(const std::string& option) {
    std::vector<Setting> fields = options_.use(option).fields(',', 5, 6, "ADD,MAX,MUL,MAD,DIV");
    for (const Setting& field : fields) (void)field.number();
    return fields;
  }

  void pipes() {
    enum Operation { kAdd, kMax, kMultiply, kMultiplyAdd, kDivide, kShuffle };
    const auto arithmetic = [this](const std::string& name, const std::string& type,
                                   Operation operation, const Setting& units) {
      const std::vector<Setting> latencies = by_operation("-ptx_opcode_latency_" + type);
      const std::vector<Setting> intervals = by_operation("-ptx_opcode_initiation_" + type);
      if (operation < latencies.size() && operation < intervals.size())
        pipe(name, latencies[operation], intervals[operation], units);
    };
    const Setting single = options_.use("-gpgpu_num_sp_units");
    const Setting special = options_.use("-gpgpu_num_sfu_units");
    const Setting integer = units("-gpgpu_num_int_units", single.name);
    arithmetic("fp32", "fp", kMultiplyAdd, single);
    arithmetic("fp16", "fp", kMultiplyAdd, single);
    arithmetic("fp64", "dp", kMultiplyAdd, units("-gpgpu_num_dp_units", special.name));
    arithmetic("add", "int", kAdd, integer);
    arithmetic("integer", "int", kAdd, integer);
    arithmetic("multiply", "int", kMultiplyAdd, integer);
    arithmetic("multiply_wide", "int", kMultiply, integer);
    arithmetic("shuffle", "int", kShuffle, integer);
    pipe("special", options_.use("-ptx_opcode_latency_sfu"),
         options_.use("-ptx_opcode_initiation_sfu"), special);
    constexpr double kPiecesOfWmma = 16 * 16 * 16 / 1024.0;
    pipe("tensor", options_.use("-ptx_opcode_latency_tesnor"),
         options_.use("-ptx_opcode_initiation_tensor"),
         units("-gpgpu_num_tensor_core_units", special.name), kPiecesOfWmma);
  }

  // For `none`, the smallest cache that the model has.
  CacheString cache(const Setting& setting) {
    const std::optional<CacheString> cache = CacheString::read(setting);
    if (!cache || cache->line_bytes != kLineBytes) approximate(setting);
    return cache.value_or(CacheString{.bytes = kLineBytes,
                                      .ways = 1,
                                      .is_sectored = true,
                                      .mshr_entries = 512,
                                      .miss_queue = 32,
                                      .port_bytes = kSectorBytes});
  }

  void shared_and_l1() {
    const Setting shared = options_.use("-gpgpu_shmem_size");
    set("shared.size", shared.number(), {shared});
    set("shared.reserved", 0, {shared});
    copy("shared.latency", "-gpgpu_smem_latency", 1);
    copy("l1.latency", "-gpgpu_l1_latency", 1);

    const Setting string = options_.use("-gpgpu_cache:dl1");
    const CacheString l1 = cache(string);
    const Setting unified = options_.use("-gpgpu_unified_l1d_size");
    const Setting sizes = options_.use("-gpgpu_shmem_option");
    double total = std::max(real(shared) + l1.bytes, 8.0 * kKiB);
    double least = real(shared);
    double step = kLineBytes;
    if (options_.use("-gpgpu_adaptive_cache_config").number() == 1 && unified.number() != 0) {
      total = real(unified) * kKiB;
      step = real(shared);
      for (const Setting& size : sizes.fields(',', 1, 64, "sizes in KB, such as 0,8,16")) {
        least = std::min(least, real(size) * kKiB);
        if (size.number() != 0) step = std::min(step, real(size) * kKiB);
      }
    }
    set("l1.size", total, {shared, string, unified});
    set("shared.granularity", step, {sizes});
    set("shared.least", least, {sizes, shared});
    // GPGPU-Sim's L1 gives up ways to shared memory, and ours sets.
    const double room = std::max(1.0, std::floor((total - real(shared)) / kLineBytes));
    set("l1.ways", std::min(static_cast<double>(std::min(l1.ways, kMostWays)), room),
        {string, unified, shared});
    set("l1.replacement", replacement(l1), {string});
    set("l1.requests_in_flight", l1.mshr_entries, {string});
    set("l1.miss_queue", l1.miss_queue, {string});
    const Setting banks = options_.use("-gpgpu_l1_banks");
    set("l1.tag_banks", nearest_power(banks.number(1), 1, 16, banks), {banks});
  }

  void interconnect() {
    const Setting flit = options_.use("-icnt_flit_size");
    const double flits_per_sector = std::ceil((kSectorBytes + kHeaderBytes) / real(flit, 1));
    const double width =
        at_least_one(kSectorBytes / flits_per_sector * megahertz(kNetwork) / megahertz(kCore));
    set("interconnect.request_width", width, {flit, clocks()});
    set("interconnect.response_width", width, {flit, clocks()});
    // Its SMs share no port, and its L2 serves each request by itself, whole sector or not.
    set("interconnect.group_request_width", "1MiB", {flit});
    set("interconnect.group_response_width", "1MiB", {flit});
    set("l2.coalesced_reads", 1, {flit});
    set("l2.partial_write_clocks", 0, {flit});

    // It is the whole way to a hit in L2 and back; only the sum matters.
    const Setting trip = options_.use("-gpgpu_l2_rop_latency");
    const double hop = at_least_one(real(trip) / 3);
    set("interconnect.latency", hop, {trip});
    set("l2.latency", at_least_one(real(trip) - 2 * hop), {trip});
  }

  void l2() {
    const Setting channels = options_.use("-gpgpu_n_mem");
    const Setting per_channel = options_.use("-gpgpu_n_sub_partition_per_mchannel");
    const Setting string = options_.use("-gpgpu_cache:dl2");
    const CacheString slice = cache(string);
    const double slices = real(channels, 1) * real(per_channel, 1);
    set("l2.slices", slices, {channels, per_channel});
    set("l2.partitions", 1, {channels});
    set("l2.size", std::max(slice.bytes * slices, 16.0 * kKiB), {string, channels, per_channel});
    if (slice.ways > kMostWays) approximate(string);
    const double lines = at_least_one(std::floor(slice.bytes / kLineBytes));
    set("l2.ways", std::min(static_cast<double>(std::min(slice.ways, kMostWays)), lines), {string});
    set("l2.replacement", replacement(slice), {string});
    const auto in_sectors = [&](u64 bytes) {
      return nearest_power(bytes, kSectorBytes, kLineBytes, string);
    };
    set("l2.fetch_size", slice.is_sectored ? kSectorBytes : in_sectors(slice.line_bytes), {string});
    set("l2.read_width", in_sectors(slice.port_bytes), {string});
    set("l2.write_width", in_sectors(slice.port_bytes), {string});
    set("l2.clock_ratio", megahertz(kL2) / megahertz(kCore), {clocks()});
  }

  void dram() {
    const Setting channels = options_.use("-gpgpu_n_mem");
    const Setting chips = options_.use("-gpgpu_n_mem_per_ctrlr");
    const Setting width = options_.use("-gpgpu_dram_buswidth");
    const Setting burst = options_.use("-gpgpu_dram_burst_length");
    set("dram.channels", channels.number(), {channels});
    set("dram.bus_bits", 8 * real(width, 1) * real(chips, 1) * real(channels),
        {width, chips, channels});
    set("dram.burst_size",
        nearest_power(width.number() * chips.number() * burst.number(1), kSectorBytes, kLineBytes,
                      burst),
        {burst});

    // Our clock is the one with two transfers a cycle.
    const Setting ratio = options_.use("-dram_data_command_freq_ratio");
    const double scale = real(ratio, 1) / 2;
    set("dram.clock_mhz", megahertz(kDram) * scale, {clocks(), ratio});
    const Setting string = options_.use("-gpgpu_dram_timing_opt");
    const std::map<std::string, u64> timing = read_dram_timing(string);
    const auto clocks_of = [&](const std::string& name) {
      return static_cast<double>(timing.at(name)) * scale;
    };
    set("dram.banks", timing.at("nbk"), {string});
    for (const std::string name : {"rcd", "rp", "rc", "rrd", "cl"})
      set("dram.t_" + name, std::round(clocks_of(name)), {string});
    // The bus idles so long from a write to a read, and we spread that over both turns.
    set("dram.t_turnaround", std::round((clocks_of("cdlr") + clocks_of("cl")) / 2), {string});
    set("dram.refresh_percent", 0, {string});
    set("dram.refresh_ns", 0, {string});
    copy("dram.latency", "-dram_latency", 1);

    const Setting scheduler = options_.use("-gpgpu_dram_scheduler");
    if (scheduler.number() > 1) scheduler.refuse("0 or 1");
    set("dram.scheduler", scheduler.number() == 0 ? "in_order" : "first_ready", {scheduler});
    constexpr u64 kDeepestQueue = 1024;
    const Setting queue = options_.use("-gpgpu_frfcfs_dram_sched_queue_size");
    set("dram.queue_depth",
        queue.number() == 0 ? kDeepestQueue : std::min(queue.number(), kDeepestQueue), {queue});
  }

  void address_mapping() {
    const Setting string = options_.use("-gpgpu_mem_addr_mapping");
    if (string.order == 0) return;
    const AddressString mapping = AddressString::read(string);
    set("l2.interleave", nearest_power(mapping.interleave, kLineBytes, 64 * kKiB, string),
        {string});
    set("dram.row_size", nearest_power(mapping.row_bytes, kLineBytes, 64 * kKiB, string), {string});
  }

  void mode_and_limits() {
    const Setting mode = options_.use("-gpgpu_ptx_sim_mode");
    if (mode.number() > 1) mode.refuse("0 or 1");
    set("simulation.functional", mode.number(), {mode});
    set("simulation.gpgpusim_stats", true, {mode});
    copy("simulation.cold_caches", "-gpgpu_flush_l2_cache");
    copy("limit.cycles", "-gpgpu_max_cycle");
    copy("limit.thread_instructions", "-gpgpu_max_insn");
    const Setting started = options_.use("-gpgpu_max_cta");
    const Setting finished = options_.use("-gpgpu_max_completed_cta");
    const bool starts_end_it =
        started.number() != 0 && (finished.number() == 0 || started.number() < finished.number());
    if (starts_end_it) approximate(started);
    copy("limit.blocks", starts_end_it ? started.name : finished.name);
  }

  // A slip in an option that has no effect here is still a slip.
  void check_the_rest() {
    for (const char* name : {"-gpgpu_cache:dl1PrefL1", "-gpgpu_cache:dl1PrefShared",
                             "-gpgpu_cache:il1", "-gpgpu_const_cache:l1", "-gpgpu_tex_cache:l1"}) {
      if (const Setting* setting = options_.stated(name)) CacheString::read(*setting);
    }
    const auto check_numbers = [this](const char* name, char separator, u32 least, u32 most) {
      const Setting* setting = options_.stated(name);
      if (setting == nullptr) return;
      const std::string form = fmt::format("at least {} numbers", least);
      for (const Setting& field : setting->fields(separator, least, most, form))
        (void)field.number();
    };
    check_numbers("-gpgpu_pipeline_widths", ',', 7, 13);
    check_numbers("-gpgpu_dram_partition_queues", ':', 4, 4);
    for (const auto& [name, value] : kAlwaysSo) {
      const Setting* setting = options_.stated(name);
      if (setting != nullptr && setting->text == value) options_.use(name);
    }
  }

  Options options_;
  Config& config_;
  std::vector<std::string> approximated_;
};

}  // namespace

bool is_config(const std::string& file, const std::string& text) {
  for (const std::string& line : split(text, '\n')) {
    if (line.starts_with('[')) return false;
    if (line.starts_with('-')) return true;
    if (!line.starts_with('#')) break;
  }
  return ("/" + file).ends_with(fmt::format("/{}", kFileName));
}

std::string translate(const std::string& file, const std::string& text, Config& config) {
  Translator translator(file, text, config);
  translator.run();
  const std::string notice = translator.notice();
  return notice.empty() ? "" : fmt::format("{}: {}", file, notice);
}

}  // namespace warpsim::config::gpgpusim
