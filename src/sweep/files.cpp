#include "sweep/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "base/error.h"

namespace warpsim::sweep {
FileLock::FileLock(const std::filesystem::path& file)
    : descriptor_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0)
    fail(Status::kBadSetting, "cannot write {}: {}", file.string(), std::strerror(errno));
  // Some clusters' file systems have no locks, and a sweep must run there too.
  is_held_elsewhere_ = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

FileLock::~FileLock() { close(descriptor_); }

}  // namespace warpsim::sweep
