// Adds launches to a capture. Several processes may, and a killed one leaves those it finished.
#pragma once

#include <span>

#include "base/file_lock.h"
#include "captures/index.h"
#include "captures/saved_launch.h"

namespace warpsim::captures {

// With the same value here, processes belong to one run, whose first launch replaces an earlier
// capture. Without it, they add to that.
constexpr const char* kRunVariable = "WARPSIM_CAPTURE_RUN";

// All throw Status::kBadSetting.
class Writer {
 public:
  // The folder must be new, empty or a capture.
  explicit Writer(const std::filesystem::path& folder);

  // Keeps other runs from replacing the capture, for as long as the lock lasts.
  [[nodiscard]] std::unique_ptr<FileLock> claim() const;

  // `contents` has those of `saved.chunks`.
  void add(SavedLaunch saved, std::span<const std::byte* const> contents,
           const std::shared_ptr<const std::string>& ptx, const config::Config& config);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  [[nodiscard]] Index present_index() const;

  std::filesystem::path folder_;
  std::string run_;
  std::map<std::shared_ptr<const std::string>, std::string> checksums_;
};

}  // namespace warpsim::captures
