// What the simulator asks of the operating system.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsim {

// The folder that holds lib/, bin/ and configs/, found from this library's own place.
std::filesystem::path installation_root();

// Throws std::system_error, also for a pipe or a device that gives more than 1 GiB.
std::string read_file(const std::filesystem::path& path);
// The same with a limit, for a file of any kind.
std::string read_file(const std::filesystem::path& path, std::size_t most_bytes);

struct ProgramResult {
  bool succeeded = false;
  std::string output;   // standard output and standard error together
  int exit_status = 0;  // -1 if a signal ended it
};

// Runs a program from PATH with `input` as its standard input; nothing if it cannot be started.
std::optional<ProgramResult> run_program(const std::vector<std::string>& arguments,
                                         std::string_view input);

// The null-terminated form that exec and spawn take. It points into `arguments`.
std::vector<char*> argument_vector(const std::vector<std::string>& arguments);

}  // namespace warpsim
