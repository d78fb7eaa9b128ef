// The files of one `warpsim run`: its statistics, its trace, its capture, and the verdict of its
// processes.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "base/file_lock.h"
#include "base/output_file.h"
#include "config/settings.h"

namespace warpsim::cli {

class RunOutputs {
 public:
  // Empties them, unless any is refused. `command` is the program with its arguments.
  RunOutputs(const config::Settings& settings, const std::vector<std::string>& command);

  // Returns the wait status of the whole run. If the program failed before it reached the
  // simulator, the files get their earlier contents back.
  int finish(int wait_status, bool has_reached_simulator);

 private:
  struct Output {
    Output(const std::string& path, OutputKind kind, const std::vector<std::string>& others)
        : file(path, kind, others) {}

    OutputFile file;
    std::string earlier_contents;
  };

  std::list<Output> outputs_;
  std::unique_ptr<FileLock> capture_;
  std::string verdict_;  // a process that fails the run removes this file
};

}  // namespace warpsim::cli
