// A file in the Trace Event Format that several processes can add to. After each flush it is whole
// JSON, so a run that is killed still leaves a trace.
#pragma once

#include <string>

#include "base/output_file.h"
#include "base/types.h"

namespace warpsim::observe {

class TraceFile {
 public:
  struct Track {
    u64 process;
    u64 thread;
  };

  // Throws Status::kBadSetting.
  TraceFile(std::string path, u64 most_bytes);
  TraceFile(const TraceFile&) = delete;

  // How much of the most bytes it has, from 0 to 1.
  [[nodiscard]] double fullness() const;

  // These are dropped once the file is full. `arguments` are the members of a JSON object.
  void name_process(u64 process, std::string_view name);
  void name_thread(Track track, std::string_view name);
  void add_slice(Track track, std::string_view category, std::string_view name, Time start,
                 Time end, std::string_view arguments = {});
  void add_count(u64 process, std::string_view name, Time at, double value);

  void flush();

 private:
  void add(const std::string& event);

  OutputFile file_;
  const u64 most_bytes_;
  u64 written_ = 0;
  std::string pending_;
};

}  // namespace warpsim::observe
