// A kernel's PTX and source as text. They are read while the program runs, so that a report still
// has them after an edit.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "exec/kernel.h"

namespace warpsim::report {

struct Listing {
  struct Line {
    u32 number = 0;
    std::string text;
    u32 file = 0;
    u32 source_line = 0;  // 0 if it is not known
  };
  struct File {
    std::string path;
    std::map<u32, std::string> lines;  // around those that have code; none if it cannot be read
  };

  std::vector<Line> ptx;
  std::vector<File> files;

  static Listing of(const exec::Kernel& kernel);
};

std::vector<Listing::Line> ptx_of(const exec::Kernel& kernel);

}  // namespace warpsim::report
