// Writes the text of CSV files.
#pragma once

#include <string>
#include <vector>

namespace warpsim::sweep {

using Row = std::vector<std::string>;

// Quoted where it must be, and never a formula to a spreadsheet.
std::string csv_field(std::string text);
// With its line end.
std::string csv_line(Row row);

}  // namespace warpsim::sweep
