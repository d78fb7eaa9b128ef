#include "base/system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/types.h"

namespace warpsim {
namespace {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {
    if (number < 0) throw std::system_error(errno, std::generic_category());
  }
  Descriptor(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  [[nodiscard]] int number() const { return number_; }

  [[nodiscard]] std::string read_rest(std::size_t most_bytes = SIZE_MAX) const {
    std::string text;
    std::array<char, 65536> buffer;
    while (const ssize_t size = TEMP_FAILURE_RETRY(read(number_, buffer.data(), buffer.size()))) {
      if (size < 0) throw std::system_error(errno, std::generic_category());
      if (text.size() + size > most_bytes) throw std::system_error(EFBIG, std::generic_category());
      text.append(buffer.data(), size);
    }
    return text;
  }

 private:
  int number_;
};

// Read while the library loads: its name may be relative, and the program may change directory.
const auto* const kRoot = [] {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&installation_root), &info);
  std::error_code ignored;
  return new std::filesystem::path(
      std::filesystem::canonical(info.dli_fname, ignored).parent_path().parent_path());
}();

}  // namespace

std::filesystem::path installation_root() { return *kRoot; }

std::string read_file(const std::filesystem::path& path, std::size_t most_bytes) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)).read_rest(most_bytes);
}

std::string read_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return read_file(path, is_regular_file(path, ignored) ? SIZE_MAX : kGiB);
}

std::vector<char*> argument_vector(const std::vector<std::string>& arguments) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) {
    pointers.push_back(const_cast<char*>(argument.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

std::optional<ProgramResult> run_program(const std::vector<std::string>& arguments,
                                         std::string_view input) {
  // Files in memory, not pipes: the child may seek in its input, and nothing can block.
  const Descriptor in(memfd_create("input", MFD_CLOEXEC));
  const Descriptor out(memfd_create("output", MFD_CLOEXEC));
  if (pwrite(in.number(), input.data(), input.size(), 0) != std::ssize(input)) return std::nullopt;

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in.number(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.number(), STDERR_FILENO);
  const std::vector<char*> argv = argument_vector(arguments);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return std::nullopt;

  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  lseek(out.number(), 0, SEEK_SET);
  return ProgramResult{status == 0, out.read_rest(), WIFEXITED(status) ? WEXITSTATUS(status) : -1};
}

}  // namespace warpsim
