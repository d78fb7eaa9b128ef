// Runs points as Slurm job arrays.
#pragma once

#include <vector>

#include "sweep/progress.h"

namespace warpsim::sweep {

struct SlurmRequest {
  std::vector<std::string> options;  // for sbatch
  std::size_t at_once = 0;           // 0 for as many as Slurm likes
};

class Slurm {
 public:
  // `folder` is the sweep's. Its jobs are known by a name that comes from it.
  Slurm(const std::filesystem::path& folder, SlurmRequest request);

  // Those that an earlier run of this sweep left in the queue. Throws an Error if Slurm is absent.
  void wait_for_earlier_jobs() const;
  // When asked to stop, leaves the jobs in the queue. Throws an Error if Slurm refuses them.
  void run(const std::vector<PointFolder>& points, Progress& progress) const;

 private:
  void submit(const std::vector<PointFolder>& points) const;

  std::filesystem::path folder_;
  SlurmRequest request_;
  std::string clusters_;  // that the request names, if any
  std::string job_name_;
};

}  // namespace warpsim::sweep
