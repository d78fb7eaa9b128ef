#include "base/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <fstream>

#include "base/error.h"
#include "base/log.h"
#include "base/system.h"
#include "base/text.h"

namespace warpsim {
namespace {

namespace fs = std::filesystem;

// The bytes of a file whose locks stand for these.
constexpr off_t kInUse = 0;
constexpr off_t kWriting = 1;

std::atomic<bool> run_has_failed;

// False only if another holds it: some clusters' file systems have no locks.
bool set_lock(int descriptor, off_t byte, short type, int command = F_OFD_SETLK) {
  struct flock lock {
    .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1
  };
  return TEMP_FAILURE_RETRY(fcntl(descriptor, command, &lock)) == 0 ||
         (errno != EAGAIN && errno != EACCES);
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

bool is_plain_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) || !fs::exists(path, ignored);
}

bool names_a_descriptor(std::string_view path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/");
}

}  // namespace

OutputFile::OutputFile(std::string path, OutputKind kind, const std::vector<std::string>& others,
                       int flags)
    : path_(std::move(path)), kind_(kind), is_new_(access(path_.c_str(), F_OK) != 0) {
  const bool is_plain = is_plain_file(path_);
  is_own_ = is_plain && !names_a_descriptor(path_);
  descriptor_ =
      open(path_.c_str(), (is_own_ ? O_RDWR : O_WRONLY) | O_CREAT | O_CLOEXEC | flags, 0666);
  if (descriptor_ < 0) refuse(std::strerror(errno));
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (!is_plain || !is_same_file(path_, fmt::format("/proc/self/fd/{}", stream))) continue;
    if (is_own_) refuse("the program's own output goes there");
    // Else each would write over the other.
    fcntl(stream, F_SETFL, fcntl(stream, F_GETFL) | O_APPEND);
  }
  if (!is_own_) return;
  for (const std::string& other : others) {
    if (is_same_file(path_, other))
      refuse(fmt::format("that would overwrite {}, which this command also uses", other));
  }
  if (!is_of_its_kind()) refuse("it is a file of another kind; remove it, or choose another name");
  set_lock(descriptor_, kInUse, F_RDLCK, F_OFD_SETLKW);
}

OutputFile::~OutputFile() { close(descriptor_); }

void OutputFile::refuse(std::string_view cause) {
  give_up();
  close(std::exchange(descriptor_, -1));
  fail(Status::kBadSetting, "cannot write {} to {}: {}", kind_.name, path_, cause);
}

bool OutputFile::is_of_its_kind() const {
  std::string start(kind_.start.size(), '\0');
  start.resize(std::max<ssize_t>(pread(descriptor_, start.data(), start.size(), 0), 0));
  return start.empty() || lowercase(start) == kind_.start;
}

void OutputFile::claim() {
  if (!is_own_) return;
  if (!set_lock(descriptor_, kInUse, F_WRLCK)) {
    is_new_ = false;
    refuse("another run is writing it");
  }
  set_lock(descriptor_, kInUse, F_RDLCK);
}

std::string OutputFile::take_contents() {
  if (!is_own_) return "";
  std::string contents = read_file(path_);
  if (ftruncate(descriptor_, 0) != 0) refuse(std::strerror(errno));
  return contents;
}

void OutputFile::write(std::string_view text) {
  errno = ENOSPC;  // what a short write means
  if (::write(descriptor_, text.data(), text.size()) != std::ssize(text))
    refuse(std::strerror(errno));
}

void OutputFile::give_up() {
  std::error_code ignored;
  if (is_new_ && is_own_ && fs::is_empty(path_, ignored))
    fs::remove(fs::canonical(path_, ignored), ignored);
}

void OutputFile::lock() { set_lock(descriptor_, kWriting, F_WRLCK, F_OFD_SETLKW); }
void OutputFile::unlock() { set_lock(descriptor_, kWriting, F_UNLCK); }

PageFile::PageFile(const std::string& path, const std::vector<std::string>& inputs) : path_(path) {
  // A pipe's reader would take the closing for the end.
  if (fs::is_fifo(path)) return;
  OutputFile file(path, kPageFile, inputs);
  file.claim();
  file.give_up();
}

void PageFile::write(std::string_view html) const {
  if (is_plain_file(path_) && !names_a_descriptor(path_))
    return replace_file(fs::weakly_canonical(path_), html, fmt::format(".{}.new", getpid()));
  OutputFile(path_, kPageFile, {}, O_APPEND).write(html);
}

void replace_file(const fs::path& file, std::string_view text, const std::string& draft) {
  const std::string name = file.string() + draft;
  std::ofstream stream(name, std::ios::binary);
  stream << text;
  stream.close();
  if (stream && std::rename(name.c_str(), file.c_str()) == 0) return;
  const int cause = errno;
  unlink(name.c_str());
  fail(Status::kBadSetting, "cannot write {}: {}", file.string(), std::strerror(cause));
}

void mark_run_failed() {
  const char* file = std::getenv("WARPSIM_VERDICT");
  // Removing it needs no room on a disk that may be full.
  if (!run_has_failed.exchange(true) && file != nullptr) unlink(file);
}

bool has_run_failed() { return run_has_failed; }

void end_failed_run(std::string_view error) {
  log::error(error);
  mark_run_failed();
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace warpsim
