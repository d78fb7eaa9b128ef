#include "correlate/measured.h"

#include <boost/tokenizer.hpp>
#include <cstring>
#include <fstream>

#include "base/error.h"
#include "base/text.h"

namespace warpsim::correlate {
namespace {

using Row = std::map<std::string, std::string>;

std::vector<std::string> fields_of(const std::string& line) {
  using Separator = boost::escaped_list_separator<char>;
  std::vector<std::string> fields;
  for (const std::string& field : boost::tokenizer<Separator>(line, Separator("", ",", "\"")))
    fields.push_back(trimmed(field));
  return fields;
}

Launch launch_of(Row row, const std::string& place) {
  const auto number = parse_number<u64>(row["launch"]);
  if (row["program"].empty() || !number || row["cycles_cold"].empty()) {
    fail(Status::kBadSetting,
         "{}: a row needs the columns program, launch (a whole number) and cycles_cold", place);
  }
  Launch launch{row["program"], *number, row["kernel"].empty() ? row["program"] : row["kernel"]};
  for (const Quantity& quantity : kQuantities) {
    const std::string& text = row[quantity.column];
    if (text.empty()) continue;
    const double value = parse_number<double>(text).value_or(-1);
    if (!std::isfinite(value) || value < 0)
      fail(Status::kBadSetting, "{}: {} must be a count, not '{}'", place, quantity.column, text);
    launch.measured[quantity.title] = value;
  }
  return launch;
}

}  // namespace

std::vector<Launch> read_measured(const std::filesystem::path& file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::ifstream stream(file);
  if (!stream) fail(Status::kBadSetting, "cannot read {}: {}", file.string(), std::strerror(errno));
  std::vector<std::string> columns;
  std::vector<Launch> launches;
  u32 number = 0;
  for (std::string line; std::getline(stream, line);) {
    const std::string place = fmt::format("{}:{}", file.string(), ++number);
    if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    if (line.find_first_not_of(", \t\r") == std::string::npos) continue;
    if (columns.empty()) {
      columns = fields_of(lowercase(line));
      continue;
    }
    const std::vector<std::string> fields = fields_of(line);
    if (fields.size() != columns.size()) {
      fail(Status::kBadSetting, "{}: {} fields between commas, but the heading has {}", place,
           fields.size(), columns.size());
    }
    Row row;
    for (std::size_t i = 0; i < fields.size(); ++i) row[columns[i]] = fields[i];
    launches.push_back(launch_of(row, place));
  }
  if (launches.empty()) fail(Status::kBadSetting, "{} holds no launch", file.string());
  return launches;
}

}  // namespace warpsim::correlate
