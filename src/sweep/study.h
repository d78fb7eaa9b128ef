// The folder of a sweep, which only one sweep at a time may use.
#pragma once

#include <map>
#include <vector>

#include "base/file_lock.h"
#include "base/output_file.h"
#include "sweep/plan.h"
#include "sweep/point_folder.h"
#include "sweep/programs.h"

namespace warpsim::sweep {

class Study {
 public:
  // Throws an Error if the folder is in use, or holds results that are not of this sweep.
  Study(const std::filesystem::path& folder, Plan plan, std::vector<Program> programs);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::filesystem::path launch_table() const;
  [[nodiscard]] std::filesystem::path summary_table() const;
  [[nodiscard]] std::filesystem::path page() const;

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const std::vector<Program>& programs() const { return programs_; }
  [[nodiscard]] PointFolder folder_of(const Program& program, const Point& point) const;

  // Makes the points that have no result ready to run, and returns them.
  [[nodiscard]] std::vector<PointFolder> prepare();

 private:
  // Gives each program the folders that hold its results, and refuses any that are left over.
  void take_over_results();
  void choose_prefixes(const std::vector<PointFolder>& results);
  void check_result(const PointFolder& old) const;

  std::filesystem::path folder_;
  Plan plan_;
  std::vector<Program> programs_;
  std::map<std::string, std::string> prefixes_;  // by program, what its folders' names start with
  FileLock lock_;
};

}  // namespace warpsim::sweep
