#include "sweep/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "base/error.h"

namespace warpsim::sweep {
namespace {

[[noreturn]] void refuse(const std::filesystem::path& file) {
  fail(Status::kBadSetting, "cannot write {}: {}", file.string(), std::strerror(errno));
}

}  // namespace

void replace_file(const std::filesystem::path& file, std::string_view text) {
  const std::string draft = file.string() + ".new";
  std::ofstream stream(draft, std::ios::binary);
  stream << text;
  stream.close();
  if (stream && std::rename(draft.c_str(), file.c_str()) == 0) return;
  const int cause = errno;
  unlink(draft.c_str());
  errno = cause;
  refuse(file);
}

FileLock::FileLock(const std::filesystem::path& file)
    : descriptor_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) refuse(file);
  // Some clusters' file systems have no locks, and a sweep must run there too.
  is_held_elsewhere_ = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

FileLock::~FileLock() { close(descriptor_); }

}  // namespace warpsim::sweep
