// A table of text as people and spreadsheets save it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace warpsim::correlate {

struct Row {
  std::string place;                          // "file:line"
  std::map<std::string, std::string> fields;  // by heading, in lower case
  char separator = ',';

  [[nodiscard]] std::string text(const std::string& column) const;
  // Nothing if it is empty. Throws unless it is a number from 0, in any country's way.
  [[nodiscard]] std::optional<double> count(const std::string& column) const;
};

// Commas, semicolons or tabs may separate the fields. Throws Status::kBadSetting, with the line.
std::vector<Row> read_table(const std::string& file);

}  // namespace warpsim::correlate
