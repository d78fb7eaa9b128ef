#include "base/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"

namespace warpsim {

FileLock::FileLock(const std::filesystem::path& file, IfHeld if_held)
    : descriptor_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0)
    fail(Status::kBadSetting, "cannot write {}: {}", file.string(), std::strerror(errno));
  const int operation = LOCK_EX | (if_held == IfHeld::kWait ? 0 : LOCK_NB);
  // Some clusters' file systems have no locks, and warpsim must run there too.
  is_held_elsewhere_ =
      TEMP_FAILURE_RETRY(flock(descriptor_, operation)) != 0 && errno == EWOULDBLOCK;
}

FileLock::~FileLock() { close(descriptor_); }

}  // namespace warpsim
