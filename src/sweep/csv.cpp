#include "sweep/csv.h"

#include <iomanip>
#include <sstream>

#include "base/text.h"

namespace warpsim::sweep {

std::string csv_field(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  std::ostringstream quoted;
  quoted << std::quoted(text, '"', '"');
  return quoted.str();
}

std::string csv_line(Row row) {
  for (std::string& field : row) field = csv_field(std::move(field));
  return joined(row, ",") + '\n';
}

}  // namespace warpsim::sweep
