// The folder of a sweep, which only one sweep at a time may use.
#pragma once

#include <vector>

#include "sweep/files.h"
#include "sweep/plan.h"
#include "sweep/point_folder.h"

namespace warpsim::sweep {

class Study {
 public:
  // Throws an Error if the folder is in use, or holds results that are not of this sweep.
  Study(const std::filesystem::path& folder, Plan plan, std::string script);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] PointFolder folder_of(const Point& point) const;

  // Makes the points that have no result ready to run, and returns them.
  [[nodiscard]] std::vector<PointFolder> prepare() const;

 private:
  void check_results() const;

  std::filesystem::path folder_;
  Plan plan_;
  std::string script_;
  FileLock lock_;
};

}  // namespace warpsim::sweep
