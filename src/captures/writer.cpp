#include "captures/writer.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>

#include "base/output_file.h"
#include "captures/frames.h"
#include "exec/memory/footprint.h"

namespace warpsim::captures {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kChunksInFrame = 4096;
constexpr const char* kRunLock = ".run.lock";
constexpr const char* kIndexLock = ".index.lock";

bool is_own_file(const fs::path& file) {
  return std::ranges::any_of(
      std::array{"launch-[0-9]*.zst*", "code-*.ptx.zst*", "gpu-[0-9]*.config*"},
      [&file](const char* pattern) { return fnmatch(pattern, file.filename().c_str(), 0) == 0; });
}

}  // namespace

Writer::Writer(const fs::path& folder) {
  const char* run = std::getenv(kRunVariable);
  run_ = run == nullptr ? "" : run;
  try {
    fs::create_directories(folder);
    folder_ = fs::canonical(folder);
    const bool is_ours = fs::exists(folder_ / kRunLock) || fs::exists(folder_ / kIndexLock);
    if (fs::exists(folder_ / kIndexFile)) {
      Index::read(folder_);
    } else if (!is_ours && !fs::is_empty(folder_)) {
      fail(Status::kBadSetting, "it holds other files; choose a new folder");
    }
    const FileLock is_writable(folder_ / kIndexLock);
  } catch (const fs::filesystem_error& error) {
    fail(Status::kBadSetting, "cannot capture to {}: {}", folder.string(), error.code().message());
  } catch (const Error& error) {
    fail(Status::kBadSetting, "cannot capture to {}: {}", folder.string(), error.what());
  }
}

std::unique_ptr<FileLock> Writer::claim() const {
  auto lock = std::make_unique<FileLock>(folder_ / kRunLock);
  if (lock->is_held_elsewhere())
    fail(Status::kBadSetting, "cannot capture to {}: another run is writing it", folder_.string());
  return lock;
}

Index Writer::present_index() const {
  std::error_code ignored;
  if (!fs::exists(folder_ / kIndexFile, ignored)) return {run_};
  Index index = Index::read(folder_);
  if (run_.empty() || index.run == run_) return index;
  index = {run_};
  index.write(folder_);
  for (const fs::path& file : fs::directory_iterator(folder_, ignored)) {
    if (is_own_file(file)) fs::remove(file, ignored);
  }
  return index;
}

void Writer::add(SavedLaunch saved, std::span<const std::byte* const> contents,
                 const std::shared_ptr<const std::string>& ptx, const config::Config& config) {
  const FileLock lock(folder_ / kIndexLock, FileLock::IfHeld::kWait);
  Index index = present_index();

  std::string& code = checksums_[ptx];
  if (code.empty()) {
    std::string file;
    append_frame(file, *ptx);
    const std::string checksum = checksum_of(*ptx);
    replace_file(folder_ / code_file(checksum), file);
    code = checksum;
  }
  saved.code = code;

  const std::string gpu = config.to_file();
  saved.gpu = std::ranges::find(index.gpus, checksum_of(gpu)) - index.gpus.begin();
  if (saved.gpu == index.gpus.size()) {
    replace_file(folder_ / gpu_file(saved.gpu), gpu);
    index.gpus.push_back(checksum_of(gpu));
  }

  std::string file;
  append_frame(file, saved.encoded());
  for (std::size_t first = 0; first < contents.size(); first += kChunksInFrame) {
    std::string memory;
    for (const std::byte* chunk :
         contents.subspan(first, std::min(kChunksInFrame, contents.size() - first)))
      memory.append(reinterpret_cast<const char*>(chunk), exec::Footprint::kChunkBytes);
    append_frame(file, memory);
  }
  replace_file(folder_ / launch_file(index.launches++), file);
  index.bytes += file.size();
  index.write(folder_);
}

}  // namespace warpsim::captures
