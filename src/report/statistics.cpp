#include "report/statistics.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "report/doubts.h"
#include "report/line_counts.h"
#include "report/listing.h"
#include "report/measures.h"

namespace warpsim::report {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr int kSchema = 1;

// Arguments and names need not be UTF-8.
std::string line_of(const OrderedJson& record) {
  return record.dump(-1, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
}

OrderedJson json_of(Dim3 size) { return {size.x, size.y, size.z}; }

OrderedJson json_of(const config::Config& config) {
  OrderedJson values;
  for (const auto& [name, entry] : config.entries()) {
    values[std::string(name)] = std::visit(
        [](const auto& value) -> OrderedJson {
          if constexpr (requires { value.count; }) {
            return value.count;
          } else {
            return value;
          }
        },
        entry.value);
  }
  return values;
}

// In order of name. The names are distinct, so each is appended without a search.
OrderedJson json_of(const Counts& counts) {
  static const auto* const kSorted = [] {
    auto* sorted = new std::vector(enrolled<Counter>());
    std::ranges::sort(*sorted, {}, &Counter::name);
    return sorted;
  }();
  OrderedJson::object_t values;
  values.reserve(kSorted->size());
  for (const Counter* counter : *kSorted) values.emplace_back(counter->name, counts[*counter]);
  return values;
}

// A plug-in's part may have both static and dynamic energy.
OrderedJson json_of(const EnergyBreakdown& energy) {
  OrderedJson parts = OrderedJson::object();
  for (const EnergyBreakdown::Part& part : energy.parts) {
    const std::string name(part.name);
    parts[name] = parts.value(name, 0.0) + part.joules;
  }
  return parts;
}

OrderedJson command_line() {
  OrderedJson words = OrderedJson::array();
  std::istringstream all(read_file("/proc/self/cmdline"));
  for (std::string word; std::getline(all, word, '\0');) words.push_back(word);
  return words;
}

std::string new_run_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

OrderedJson launch_record(const char* type, const std::string& run, const exec::Grid& grid,
                          const Place& place) {
  return {{"type", type},
          {"run", run},
          {"launch", grid.launch.id},
          {"device", place.device},
          {"stream", place.stream},
          {"name", demangled(grid.kernel().symbol)},
          {"symbol", grid.kernel().symbol},
          {"grid", json_of(grid.launch.grid)},
          {"block", json_of(grid.launch.block)}};
}

// The kernels of standins/ are called warpsim_LIBRARY_NAME. Empty for any other.
std::string library_of(const std::string& symbol) {
  for (const char* library : {"cublas", "cudnn", "cufft", "curand"}) {
    if (symbol.starts_with(fmt::format("warpsim_{}_", library))) return library;
  }
  return "";
}

OrderedJson json_of(const Listing& listing) {
  OrderedJson code{{"ptx", OrderedJson::array()}, {"files", OrderedJson::array()}};
  for (const Listing::Line& line : listing.ptx)
    code["ptx"].push_back(
        OrderedJson::array({line.number, line.text, line.file, line.source_line}));
  for (const Listing::File& file : listing.files)
    code["files"].push_back({{"path", file.path}, {"lines", file.lines}});
  return code;
}

void add_profile(OrderedJson& record, const exec::Grid& grid) {
  const exec::Kernel& kernel = grid.kernel();
  const LineCounts counts = LineCounts::of(grid);
  std::map<u32, const exec::MicroOpInfo*> origins;
  for (const exec::MicroOpInfo& info : kernel.infos) origins.emplace(info.ptx_line, &info);
  OrderedJson lines = OrderedJson::array();
  for (const auto& [number, values] : counts.by_line) {
    OrderedJson& line = lines.emplace_back(OrderedJson{{"ptx_line", number}});
    if (const exec::MicroOpInfo& info = *origins[number]; info.source_line != 0) {
      line["file"] = info.source_file;
      line["line"] = info.source_line;
    }
    for (const auto& [name, value] : values) line[std::string(name)] = value;
  }
  record["lines"] = std::move(lines);
  OrderedJson& operations = record["operations"] = OrderedJson::object();
  for (const auto& [name, value] : counts.operations) operations[std::string(name)] = value;
  OrderedJson& samples = record["samples"] = OrderedJson::array();
  for (const exec::Profile::Sample& sample : grid.profile->samples()) {
    samples.push_back(OrderedJson::array({(sample.at - grid.start).count, sample.blocks,
                                          sample.issued, sample.l2_sectors, sample.dram_bytes}));
  }
}

}  // namespace

std::string json_string(std::string_view text) {
  return OrderedJson(text).dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

Statistics::Statistics(std::string path, const std::vector<config::Config>& devices)
    : file_(std::move(path), kStatisticsFile, {}, O_APPEND), run_(new_run_id()) {
  OrderedJson record{{"type", "run"},
                     {"run", run_},
                     {"schema", kSchema},
                     {"version", WARPSIM_VERSION},
                     {"command", command_line()},
                     {"config", json_of(devices[0])}};
  for (std::size_t i = 0; i < devices.size() && devices.size() > 1; ++i)
    record["devices"].push_back(json_of(devices[i]));
  append(line_of(record));
}

void Statistics::append(const std::string& line) {
  errno = ENOSPC;  // what a short write means
  if (write(file_.descriptor(), line.data(), line.size()) != std::ssize(line)) {
    log::error_once(
        fmt::format("statistics are missing from {}: {}", file_.path(), std::strerror(errno)));
    mark_run_failed();
  }
}

bool Statistics::wants_profile(const exec::Kernel& kernel) {
  constexpr u64 kAllUpTo = 32;
  Known& known = kernels_[&kernel];
  // A kernel that is gone may have had this address.
  if (known.code != 0 && known.written.expired()) known = {};
  const u64 launch = known.launches++;
  return launch < kAllUpTo || std::has_single_bit(launch);
}

void Statistics::add_kernel(const exec::Grid& grid, const Place& place, bool is_timed,
                            Ending ending) {
  const auto if_timed = [is_timed](auto value) {
    return is_timed ? OrderedJson(value) : OrderedJson();
  };
  OrderedJson record =
      launch_record(ending == Ending::kCompleted ? "kernel" : "stopped", run_, grid, place);
  record.update(OrderedJson{
      {"mode", is_timed ? "timing" : "functional"},
      {"start_cycle", grid.start.number},
      {"cycles", if_timed((grid.end - grid.start).count)},
      {"microseconds", if_timed(1e6 * seconds_of(grid.duration))},
      {"energy_joules", if_timed(grid.energy.joules())},
      {"power_watts", if_timed(ratio(grid.energy.joules(), seconds_of(grid.duration)))},
      {"estimated", grid.estimate.has_value()},
      {"host_seconds", grid.host_seconds},
      {"host_divisible_seconds", grid.host_divisible_seconds},
      {"ptx_warp_instructions", grid.counts[exec::kPtxInstructions]},
      {"ptx_thread_instructions", grid.counts[exec::kPtxThreadInstructions]},
      {"issued_warp_instructions", if_timed(grid.counts.named("issued_warp_instructions"))},
      {"cluster", json_of(grid.launch.cluster)},
      {"registers", grid.kernel().registers_per_thread},
      {"registers_source", grid.kernel().registers_source},
      {"shared_bytes", grid.kernel().static_shared_bytes + grid.launch.dynamic_shared_bytes},
      {"blocks_per_sm", grid.occupancy.blocks_per_sm},
      {"occupancy_limiter", grid.occupancy.limiter}});
  if (grid.estimate) {
    record["cycles_uncertainty"] = grid.estimate->uncertainty.count;
    record["estimated_from"] = grid.estimate->source;
  }
  if (grid.throttled_mhz) record["throttled_mhz"] = std::round(*grid.throttled_mhz);
  if (grid.is_computed_on_host) record["computed_on_host"] = true;
  record["ranges"] = grid.launch.ranges;
  for (const std::string_view trait : grid.kernel().traits)
    record["traits"].push_back(std::string(trait));
  if (grid.launch.parent) {
    record["parent"] = *grid.launch.parent;
    record["depth"] = grid.launch.depth;
  }
  if (!grid.launch.compiler.empty()) record["compiler"] = grid.launch.compiler;
  if (const std::string library = library_of(grid.kernel().symbol); !library.empty())
    record["library"] = library;
  if (is_timed) {
    record["dynamic_joules"] = grid.energy.dynamic_joules();
    record["energy_parts"] = json_of(grid.energy);
  }
  record["counters"] = is_timed ? json_of(grid.counts) : OrderedJson::object();
  for (const Doubt& doubt :
       doubts_of([&grid](std::string_view name) { return grid.counts.named(name); }))
    record["uncertain"][std::string(doubt.kind)] = doubt.reason;
  for (const auto& [kind, lists] : grid.parts) {
    for (const auto& [name, list] : lists) record["parts"][kind][name] = list;
  }
  if (grid.profile) {
    Known& known = kernels_[&grid.kernel()];
    if (known.written.expired()) {
      known.written = grid.launch.kernel;
      known.code = ++codes_written_;
      record["code"] = json_of(Listing::of(grid.kernel()));
    }
    record["code_id"] = known.code;
    add_profile(record, grid);
  }
  append(line_of(record));
}

void Statistics::add_limit(const std::string& limit) {
  append(line_of({{"type", "limit"}, {"run", run_}, {"message", limit}}));
}

void Statistics::add_fault(const exec::Grid& grid, const Place& place) {
  OrderedJson record = launch_record("fault", run_, grid, place);
  record["message"] = grid.fault->what();
  append(line_of(record));
}

}  // namespace warpsim::report
