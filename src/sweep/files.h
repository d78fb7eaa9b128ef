// Files that other processes read, or want, at the same time.
#pragma once

#include <filesystem>
#include "base/output_file.h"

namespace warpsim::sweep {

// Lasts until it is destroyed or its process ends, however that happens.
class FileLock {
 public:
  // Does not wait. Throws an Error if the file cannot be made.
  explicit FileLock(const std::filesystem::path& file);
  FileLock(const FileLock&) = delete;
  ~FileLock();

  [[nodiscard]] bool is_held_elsewhere() const { return is_held_elsewhere_; }

 private:
  int descriptor_;
  bool is_held_elsewhere_;
};

}  // namespace warpsim::sweep
