#include "correlate/comparison.h"

#include <boost/algorithm/string/erase.hpp>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "report/page.h"

WARPSIM_EMBED(kCorrelationPage, WARPSIM_CORRELATION_PAGE);

namespace warpsim::correlate {
namespace {

using Json = nlohmann::json;

// A real GPU also reads its code and its parameters from DRAM, a few KiB.
constexpr double kLeastDramBytes = 256 * kKiB;

// "scale" for "void math::scale<float>(float*)". Profilers differ in how much of that they print.
std::string bare_name(std::string name) {
  name = boost::erase_all_copy(boost::erase_all_copy(name, "(anonymous namespace)"), "<unnamed>");
  name.resize(std::min(name.find_first_of("<("), name.size()));
  name = trimmed(name);
  return name.substr(name.find_last_of(": ") + 1);
}

bool is_named(const Json& kernel, const std::string& given) {
  const std::string name = kernel.at("name");
  const std::string symbol = kernel.at("symbol");
  const std::string bare = bare_name(given);
  // The demangler gives up on symbols as long as CUTLASS's. There a name follows its length.
  const bool is_mangled = name.starts_with("_Z");
  return given == symbol || bare == bare_name(name) ||
         (is_mangled && symbol.find(fmt::format("{}{}", bare.size(), bare)) != std::string::npos);
}

std::string cell_of(std::optional<double> percent) {
  return percent ? fmt::format("{:>10.1f}%", *percent) : fmt::format("{:>11}", "-");
}

std::string mean_of(const std::vector<double>& errors) {
  if (errors.empty()) return cell_of(std::nullopt);
  return cell_of(std::reduce(errors.begin(), errors.end()) / static_cast<double>(errors.size()));
}

// A constant that both sides share makes the error of a short launch look small.
std::vector<double> net_errors(const std::vector<Launch>& launches) {
  std::vector<double> errors;
  for (const Launch& launch : launches) {
    const double measured = launch.measured.at("cycles");
    const double difference = std::abs(launch.simulated.at("cycles") - measured);
    if (measured > launch.overhead)
      errors.push_back(100 * difference / (measured - launch.overhead));
  }
  return errors;
}

std::optional<double> error_of(const Launch& launch, const Quantity& quantity) {
  const auto measured = launch.measured.find(quantity.title);
  const double least = std::string_view(quantity.column).starts_with("dram") ? kLeastDramBytes : 1;
  if (measured == launch.measured.end() || measured->second < least) return std::nullopt;
  return launch.simulated.at(quantity.title) / measured->second - 1;
}

}  // namespace

void add_simulated(std::vector<Launch>& launches, const CommandLine& command,
                   const std::string& statistics) {
  const std::string& program = command.front();
  std::map<u64, Json> kernels;
  double overhead = 0;
  for (const std::string& line : split(statistics, '\n')) {
    const Json record = Json::parse(line, nullptr, false);
    if (!record.is_object()) continue;
    if (record.value("type", "") == "run") overhead = record.at("config").at("launch.overhead");
    if (record.value("mode", "") == "timing") kernels[record.at("launch").get<u64>()] = record;
  }
  for (Launch& launch : launches) {
    if (launch.command != command) continue;
    launch.overhead = overhead;
    const auto kernel = kernels.find(launch.number);
    if (kernel == kernels.end())
      fail(Status::kBadSetting, "{} made no timed launch number {}", program, launch.number);
    const Json& record = kernel->second;
    const std::string name = record.at("name");
    if (launch.kernel.empty()) launch.kernel = bare_name(name);
    if (!is_named(record, launch.kernel)) {
      fail(Status::kBadSetting,
           "{}: launch {} of {} is the kernel {}, not {}; launches count from 0", launch.place,
           launch.number, program, name, launch.kernel);
    }
    for (const Quantity& quantity : kQuantities) {
      launch.simulated[quantity.title] =
          (record.contains(quantity.counter) ? record : record.at("counters")).at(quantity.counter);
    }
  }
}

std::string table(const std::vector<Launch>& launches) {
  std::string text = fmt::format("{:<24}{:>10}{:>10}", "kernel", "measured", "simulated");
  for (const Quantity& quantity : kQuantities) text += fmt::format("{:>11}", quantity.title);
  for (const Launch& launch : launches) {
    text += fmt::format("\n{:<24.23}{:>10.0f}{:>10.0f}", launch.kernel,
                        launch.measured.at("cycles"), launch.simulated.at("cycles"));
    for (const Quantity& quantity : kQuantities) {
      const std::optional<double> error = error_of(launch, quantity);
      text += error ? fmt::format("{:>+10.1f}%", 100 * *error) : fmt::format("{:>11}", "-");
    }
  }
  return text + '\n';
}

std::string summary(const std::vector<Launch>& launches) {
  std::string means =
      fmt::format("{:<44}", fmt::format("mean error of {} launches", launches.size()));
  std::string largest = fmt::format("{:<44}", "largest");
  for (const Quantity& quantity : kQuantities) {
    std::vector<double> errors;
    for (const Launch& launch : launches) {
      if (const auto error = error_of(launch, quantity)) errors.push_back(100 * std::abs(*error));
    }
    means += mean_of(errors);
    largest += cell_of(errors.empty() ? std::nullopt : std::optional(std::ranges::max(errors)));
  }
  return fmt::format("{}\n{}\n{:<44}{}\n", means, largest, "mean net of the launch overhead",
                     mean_of(net_errors(launches)));
}

std::string page(const std::vector<Launch>& launches) {
  Json data{{"text", table(launches) + summary(launches)}};
  for (const Quantity& quantity : kQuantities) data["titles"].push_back(quantity.title);
  for (const Launch& launch : launches) {
    data["launches"].push_back({{"name", fmt::format("{} ({})", launch.kernel, launch.number)},
                                {"measured", launch.measured},
                                {"simulated", launch.simulated}});
  }
  return report::page(kCorrelationPage, data.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace warpsim::correlate
