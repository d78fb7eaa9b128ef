#include "correlate/table.h"

#include <boost/tokenizer.hpp>
#include <cmath>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "config/file.h"

namespace warpsim::correlate {
namespace {

std::vector<std::string> fields_of(const std::string& line, char separator) {
  using Separator = boost::escaped_list_separator<char>;
  std::vector<std::string> fields;
  for (const std::string& field :
       boost::tokenizer<Separator>(line, Separator("", {separator}, "\"")))
    fields.push_back(trimmed(field));
  return fields;
}

char separator_in(const std::string& heading) {
  return std::ranges::max({',', ';', '\t'}, {},
                          [&](char each) { return fields_of(heading, each).size(); });
}

}  // namespace

std::string Row::text(const std::string& column) const {
  const auto found = fields.find(column);
  return found == fields.end() ? "" : found->second;
}

std::optional<double> Row::count(const std::string& column) const {
  const std::string written = text(column);
  if (written.empty()) return std::nullopt;
  std::string digits = written;
  std::erase_if(digits, [](char letter) { return letter == ' ' || letter == '\''; });
  // The last mark is the decimal one, unless it only separates thousands as those before it do.
  if (const std::size_t last = digits.find_last_of(".,"); last != digits.npos) {
    const char mark = digits[last];
    const std::size_t first = digits.find_first_of(".,");
    const bool may_group = digits.size() == last + 4 && first >= 1 && first <= 3 &&
                           digits[0] != '0' && digits[first] == mark;
    if (may_group && first == last && separator != ',') {
      fail(Status::kBadSetting,
           "{}: in '{}', the '{}' may mark thousands or a fraction; save {} without it", place,
           written, mark, column);
    }
    if (may_group && (first != last || mark == ',')) {
      std::erase(digits, mark);
    } else {
      std::erase(digits, mark == ',' ? '.' : ',');
      std::ranges::replace(digits, ',', '.');
    }
  }
  const double value = parse_number<double>(digits).value_or(-1);
  if (!std::isfinite(value) || value < 0)
    fail(Status::kBadSetting, "{}: {} must be a count, not '{}'", place, column, written);
  return value;
}

std::vector<Row> read_table(const std::string& file) {
  std::istringstream stream(config::read_text(file, "a table of measurements", 64));
  std::vector<std::string> columns;
  std::vector<Row> rows;
  char separator = ',';
  u32 number = 0;
  for (std::string line; std::getline(stream, line);) {
    const std::string place = fmt::format("{}:{}", file, ++number);
    // A quoted field may hold line ends.
    for (std::string more; std::ranges::count(line, '"') % 2 != 0; ++number) {
      if (!std::getline(stream, more))
        fail(Status::kBadSetting, "{}: a quote is never closed", place);
      line += ' ' + more;
    }
    if (line.find_first_not_of(",; \t\"") == line.npos) continue;
    if (columns.empty()) {
      if (lowercase(line).starts_with("sep=")) continue;
      columns = fields_of(lowercase(line), separator = separator_in(line));
      while (!columns.empty() && columns.back().empty()) columns.pop_back();
      continue;
    }
    std::vector<std::string> fields = fields_of(line, separator);
    while (fields.size() > columns.size() && fields.back().empty()) fields.pop_back();
    if (fields.size() != columns.size())
      fail(Status::kBadSetting, "{}: {} fields, but the heading has {}", place, fields.size(),
           columns.size());
    Row& row = rows.emplace_back(Row{place, {}, separator});
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (!row.fields.emplace(columns[i], fields[i]).second && !columns[i].empty())
        fail(Status::kBadSetting, "{}: the heading has the column '{}' twice", file, columns[i]);
    }
  }
  return rows;
}

}  // namespace warpsim::correlate
