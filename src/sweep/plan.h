// The points of a sweep: every combination of the varied values, each with its checked config.
#pragma once

#include <string>
#include <vector>

namespace warpsim::sweep {

struct Point {
  std::string name;                 // fit for a folder
  std::vector<std::string> values;  // one for each key, as typed
  std::string config;               // the text of its config file
};

struct Plan {
  std::vector<std::string> keys;
  std::vector<Point> points;  // the last key runs fastest

  // Each of `varied` is `KEY=A,B,..`; the key `gpu` varies the GPU that `overrides` and the other
  // keys apply to. Throws an Error that names the first point whose config is wrong.
  static Plan of(const std::vector<std::string>& varied, const std::string& gpu,
                 const std::vector<std::string>& overrides);
};

// Short text that differs, in practice, whenever `bytes` do.
std::string fingerprint(const std::string& bytes);

}  // namespace warpsim::sweep
