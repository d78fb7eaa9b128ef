#include "report/recording.h"

#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "config/gpu.h"

namespace warpsim::report {
namespace {

constexpr std::size_t kMostWarnings = 20;
// A longer pause between kernels holds other work, such as a large copy.
constexpr double kLongestGapMicroseconds = 100;

void add_numbers(Numbers& sums, const Json& object) {
  for (const auto& [name, value] : object.items()) {
    if (value.is_number()) sums[name] += value.get<double>();
    if (value.is_boolean()) sums[name] += value.get<bool>() ? 1 : 0;
  }
}

double volume_of(const Json& size) {
  return size.at(0).get<double>() * size.at(1).get<double>() * size.at(2).get<double>();
}

double cycles_of(const Json& record) {
  return record.is_null() || record.at("cycles").is_null() ? -1 : record["cycles"].get<double>();
}

void add_profile(RecordedKernel& kernel, const Json& record, const Json& code) {
  if (kernel.code.is_null()) kernel.code = code;
  if (kernel.code != code) return;
  for (const Json& line : record.at("lines")) {
    const u32 number = line.at("ptx_line");
    Spot& spot = kernel.lines[number];
    add_numbers(spot.counts, line);
    for (const char* name : {"ptx_line", "file", "line"}) spot.counts.erase(name);
    spot = {line.value("file", 0U), line.value("line", 0U), number, std::move(spot.counts)};
    if (spot.source_line != 0 && spot.file >= code.at("files").size()) spot.source_line = 0;
  }
  add_numbers(kernel.operations, record.at("operations"));
  ++kernel.profiled_launches;
  kernel.profiled_instructions += record.value("ptx_warp_instructions", 0.0);
  if (cycles_of(record) > cycles_of(kernel.sampled)) kernel.sampled = record;
}

void finish(RecordedKernel& kernel) {
  std::map<std::tuple<u32, u32, u32>, Spot> spots;
  for (const auto& [number, line] : kernel.lines) {
    const Spot first{line.file, line.source_line, number};
    Spot& spot =
        spots.try_emplace({line.file, line.source_line, line.source_line == 0 ? number : 0}, first)
            .first->second;
    for (const auto& [name, value] : line.counts) spot.counts[name] += value;
  }
  for (auto& [place, spot] : spots) kernel.measures.spots.push_back(std::move(spot));
}

class Reader {
 public:
  explicit Reader(Recording& recording) : recording_(recording) {}

  // Throws Json::exception for a record that lacks what its type must have.
  void add(const Json& record) {
    const std::string type = record.at("type");
    if (type == "run") {
      if (!record.at("config").is_object()) throw std::out_of_range("config");
      runs_[record.at("run")] = record;
      if (recording_.run.is_null()) recording_.run = record;
    } else if (type == "kernel" || type == "stopped") {
      add_launch(record);
    } else if (type == "fault") {
      warn(fmt::format("kernel {} failed: {}", record.value("name", ""),
                       record.value("message", "")));
    } else if (type == "limit") {
      warn("the run was stopped at " + record.value("message", ""));
    }
  }

  void warn(const std::string& text) {
    std::vector<std::string>& warnings = recording_.warnings;
    if (warnings.size() <= kMostWarnings)
      warnings.push_back(warnings.size() < kMostWarnings ? text : "and more");
  }

 private:
  // A kernel that ran on different GPUs is listed for each.
  RecordedKernel& kernel_of(const Json& record) {
    const Json& run = runs_.at(record.at("run"));
    const Json& config =
        run.contains("devices") ? run["devices"].at(record.at("device").get<u32>()) : run["config"];
    const auto [known, is_new] = configs_.try_emplace(&config);
    if (is_new) {
      known->second = std::ranges::find(distinct_, config) - distinct_.begin();
      if (known->second == distinct_.size()) distinct_.push_back(config);
    }
    std::string name = record.at("name");
    if (known->second != 0) {
      name += fmt::format(" on {}, config {}", config.value(std::string(gpu::kName.name), ""),
                          known->second + 1);
    }
    const auto [index, is_first] = indices_.try_emplace(name, recording_.kernels.size());
    if (is_first) add_numbers(recording_.kernels.emplace_back(name).measures.config, config);
    return recording_.kernels[index->second];
  }

  // The cycles since the last kernel of its GPU ended; 0 unless both were timed.
  double gap_before(const Json& record, double cycles) {
    std::optional<double>& last_end = last_ends_[{record.at("run"), record.value("device", 0U)}];
    const double start = record.value("start_cycle", 0.0);
    const double gap =
        last_end && !record.contains("parent") ? std::max(0.0, start - *last_end) : 0;
    last_end =
        cycles < 0 ? std::nullopt : std::optional(std::max(last_end.value_or(0), start + cycles));
    return gap;
  }

  void add_launch(const Json& record) {
    const double cycles = cycles_of(record);
    const double blocks = volume_of(record.at("grid"));
    const double threads = volume_of(record.at("block"));
    RecordedKernel& kernel = kernel_of(record);
    Measures& measures = kernel.measures;
    ++kernel.launches;
    kernel.ptx_instructions += record.value("ptx_warp_instructions", 0.0);
    if (kernel.longest.is_null() || cycles > cycles_of(kernel.longest)) {
      kernel.longest = record;
      measures.blocks = blocks;
      measures.threads = threads;
      measures.blocks_per_sm = record.value("blocks_per_sm", 0.0);
      measures.limiter = record.value("occupancy_limiter", "");
      measures.registers = record.value("registers", 0.0);
      measures.traits = record.value("traits", decltype(measures.traits){});
    }
    const double megahertz = measures.setting(gpu::kSmClock.name);
    const double gap = gap_before(record, cycles);
    const double microseconds =
        cycles < 0 ? 0 : record.value("microseconds", ratio(cycles, megahertz));
    recording_.ranges.add(record.value("ranges", std::vector<std::string>{}), kernel.name,
                          microseconds, cycles < 0 ? 0 : record.value("energy_joules", 0.0));
    if (cycles < 0) return;
    ++measures.launches;
    measures.cycles += cycles;
    measures.microseconds += microseconds;
    measures.all_blocks += blocks;
    if (gap < kLongestGapMicroseconds * megahertz) measures.gap_cycles += gap;
    measures.throttled_launches += record.contains("throttled_mhz") ? 1 : 0;
    kernel.estimated_launches += record.value("estimated", false) ? 1 : 0;
    kernel.uncertain_cycles += record.value("cycles_uncertainty", 0.0);
    add_numbers(measures.counters, record.at("counters"));
    add_numbers(measures.energy, record.value("energy_parts", Json::object()));
    kernel.dynamic_joules += record.value("dynamic_joules", 0.0);
    if (!record.contains("code_id")) return;
    Json& code = codes_[{record.at("run"), record["code_id"]}];
    if (record.contains("code")) code = record["code"];
    if (!code.is_null()) add_profile(kernel, record, code);
  }

  Recording& recording_;
  std::map<std::string, Json> runs_;
  std::vector<Json> distinct_;                  // configs
  std::map<const Json*, std::size_t> configs_;  // their indices there
  std::map<std::string, std::size_t> indices_;  // of the kernels
  std::map<std::pair<std::string, u64>, Json> codes_;
  std::map<std::pair<std::string, u32>, std::optional<double>> last_ends_;  // by run and device
};

}  // namespace

std::string RecordedKernel::place_of(const Spot& spot) const {
  if (spot.source_line == 0) return fmt::format("PTX line {}", spot.ptx_line);
  const std::filesystem::path path = code.at("files").at(spot.file).value("path", "");
  return fmt::format("{}:{}", path.filename().string(), spot.source_line);
}

Recording Recording::read(const std::string& path) {
  std::ifstream file(path);
  if (!file) fail(Status::kBadSetting, "cannot read {}: {}", path, std::strerror(errno));
  Recording recording{path};
  Reader reader(recording);
  u64 number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    try {
      if (!line.empty()) reader.add(Json::parse(line));
    } catch (const std::exception&) {
      reader.warn(fmt::format("line {} is {}, and was left out", number,
                              file.eof() ? "cut short" : "not a whole record"));
    }
  }
  if (recording.run.is_null())
    fail(Status::kBadSetting, "{} holds no statistics; `warpsim run --stats FILE` writes them",
         path);
  if (recording.kernels.empty()) reader.warn("no kernel ran to its end");
  std::ranges::for_each(recording.kernels, finish);
  std::ranges::stable_sort(recording.kernels, std::greater(), [](const RecordedKernel& kernel) {
    return std::pair(kernel.measures.microseconds, kernel.ptx_instructions);
  });
  return recording;
}

}  // namespace warpsim::report
