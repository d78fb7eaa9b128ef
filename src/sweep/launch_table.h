// results.csv, which has a row for each launch.
#pragma once

#include "sweep/csv.h"
#include "sweep/point_folder.h"
#include "sweep/records.h"

namespace warpsim::sweep {

// Nothing in it depends on where or how fast the points ran.
class LaunchTable {
 public:
  // `keys` are the columns that tell the points apart.
  explicit LaunchTable(Row keys);

  // With one of `values` for each key.
  void add(Row values, const PointFolder& point, const Outcome& outcome,
           const std::vector<Launch>& launches);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::size_t columns_;
  std::string text_;
};

}  // namespace warpsim::sweep
