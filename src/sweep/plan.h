// The points of a sweep: every combination of the varied values, each with its checked config.
#pragma once

#include <string>
#include <vector>

#include "sweep/axis.h"

namespace warpsim::sweep {

struct Point {
  std::string name;                 // fit for a folder
  std::vector<std::string> values;  // one for each key, as typed
  std::string config;               // the text of its config file
};

struct Plan {
  std::vector<Axis> axes;
  std::vector<Point> points;  // the last key runs fastest

  // Each of `varied` is `KEY=A,B,..`; the key `gpu` varies the GPU that `overrides` and the other
  // keys apply to. Throws an Error that names the first point whose config is wrong, or says that
  // there are too many for so many `programs`.
  static Plan of(const std::vector<std::string>& varied, const std::string& gpu,
                 const std::vector<std::string>& overrides, std::size_t programs);

  [[nodiscard]] std::vector<std::string> keys() const;
};

}  // namespace warpsim::sweep
