// Opens a capture. Each function throws an Error that names the file and what is wrong with it.
#pragma once

#include <functional>

#include "captures/index.h"
#include "captures/saved_launch.h"

namespace warpsim::captures {

class Reader {
 public:
  using TakeChunk = std::function<void(u64 address, std::string_view contents)>;

  // Checks the index and the configs.
  explicit Reader(std::filesystem::path folder);

  [[nodiscard]] std::vector<std::string> gpu_files() const;
  // Checks every other file too, from end to end.
  [[nodiscard]] std::vector<SavedLaunch> launches() const;
  void read_memory(u64 number, const TakeChunk& take) const;
  [[nodiscard]] std::string ptx(const std::string& code) const;

 private:
  // Adds the file's size to `bytes`.
  SavedLaunch read(u64 number, const TakeChunk& take, u64& bytes) const;

  std::filesystem::path folder_;
  Index index_;
};

}  // namespace warpsim::captures
