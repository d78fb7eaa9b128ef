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

std::optional<double> error_of(const Launch& launch, const Quantity& quantity) {
  const auto measured = launch.measured.find(quantity.title);
  const double least = std::string_view(quantity.column).starts_with("dram") ? kLeastDramBytes : 1;
  if (measured == launch.measured.end() || measured->second < least) return std::nullopt;
  return launch.simulated.at(quantity.title) / measured->second - 1;
}

}  // namespace

void add_simulated(std::vector<Launch>& launches, const std::string& program,
                   const std::string& statistics) {
  std::map<u64, Json> kernels;
  for (const std::string& line : split(statistics, '\n')) {
    const Json record = Json::parse(line, nullptr, false);
    if (record.is_object() && record.value("mode", "") == "timing")
      kernels[record.at("launch").get<u64>()] = record;
  }
  for (Launch& launch : launches) {
    if (launch.program != program) continue;
    const auto kernel = kernels.find(launch.number);
    if (kernel == kernels.end())
      fail(Status::kBadSetting, "{} made no timed launch number {}", program, launch.number);
    const Json& record = kernel->second;
    const std::string name = record.at("name");
    if (launch.kernel.empty()) launch.kernel = bare_name(name);
    if (launch.kernel != record.at("symbol").get<std::string>() &&
        bare_name(launch.kernel) != bare_name(name)) {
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
    const double sum = std::reduce(errors.begin(), errors.end());
    const std::string none = fmt::format("{:>11}", "-");
    means +=
        errors.empty() ? none : fmt::format("{:>10.1f}%", sum / static_cast<double>(errors.size()));
    largest += errors.empty() ? none : fmt::format("{:>10.1f}%", std::ranges::max(errors));
  }
  return means + '\n' + largest + '\n';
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
