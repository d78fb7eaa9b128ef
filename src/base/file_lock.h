// A lock on a file that other processes want at the same time.
#pragma once

#include <filesystem>

namespace warpsim {

// Lasts until it is destroyed or its process ends, however that happens.
class FileLock {
 public:
  enum class IfHeld { kGiveUp, kWait };

  // Throws an Error if the file cannot be made.
  explicit FileLock(const std::filesystem::path& file, IfHeld if_held = IfHeld::kGiveUp);
  FileLock(const FileLock&) = delete;
  ~FileLock();

  [[nodiscard]] bool is_held_elsewhere() const { return is_held_elsewhere_; }

 private:
  int descriptor_;
  bool is_held_elsewhere_;
};

}  // namespace warpsim
