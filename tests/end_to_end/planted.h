// For the programs in ../programs/insight, whose comments mark where each case's mistake is.
#pragma once

#include <algorithm>
#include <sstream>

#include "base/system.h"
#include "base/text.h"
#include "support/scratch.h"

namespace warpsim::test {

// Each matches a message that names one of the lines whose comment has the case's name.
inline std::vector<testing::Matcher<std::string>> places_of(const std::string& file,
                                                            const std::string& name) {
  std::istringstream source(read_file(SOURCE_FOLDER "/tests/programs/insight/" + file));
  std::vector<testing::Matcher<std::string>> places;
  int number = 1;
  for (std::string line; std::getline(source, line); ++number) {
    const std::size_t comment = line.find(";  ");
    if (comment != std::string::npos && line.find("// ", comment) != std::string::npos &&
        std::ranges::count(split(line.substr(line.find("// ", comment)), ' '), name) != 0)
      places.push_back(testing::ContainsRegex(fmt::format("{}:{}[^0-9]", file, number)));
  }
  return places;
}

}  // namespace warpsim::test
