#include "correlate/measured.h"

#include <cmath>
#include <sstream>

#include "base/error.h"
#include "correlate/table.h"

namespace warpsim::correlate {
namespace {

Launch launch_of(const Row& row) {
  constexpr double kMostLaunches = 1e15;
  const double number = row.count("launch").value_or(kMostLaunches);
  if (row.text("program").empty() || number >= kMostLaunches || number != std::floor(number) ||
      !row.count("cycles_cold")) {
    fail(Status::kBadSetting,
         "{}: a row needs the columns program, launch (a whole number) and cycles_cold", row.place);
  }
  Launch launch{row.place, {row.text("program")}, static_cast<u64>(number), row.text("kernel")};
  std::istringstream arguments(row.text("arguments"));
  for (std::string word; arguments >> word;) launch.command.push_back(word);
  for (const Quantity& quantity : kQuantities) {
    if (const std::optional<double> value = row.count(quantity.column))
      launch.measured[quantity.title] = *value;
  }
  return launch;
}

}  // namespace

std::vector<Launch> read_measured(const std::filesystem::path& file) {
  std::vector<Launch> launches;
  std::ranges::transform(read_table(file), std::back_inserter(launches), launch_of);
  if (launches.empty()) fail(Status::kBadSetting, "{} holds no launch", file.string());
  return launches;
}

}  // namespace warpsim::correlate
