// `warpsim run`: checks the settings, puts them in the environment, and becomes the program.
#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/command.h"
#include "config/reader.h"
#include "config/settings.h"

namespace warpsim::cli {
namespace {

namespace fs = std::filesystem;

void add_options(po::options_description& options) {
  add_gpu_options(options);
  options.add_options()("functional", "Results only, no timing")(
      "cold-caches", "Flushes the caches before each kernel")(
      "threads", po::value<std::string>()->value_name("N"),
      "Host threads; the simulator uses one, whatever N is")(
      "stats", po::value<std::string>()->value_name("FILE"), "Writes statistics as JSON Lines")(
      "quiet", "Prints only warnings and errors");
}

void prepend_to(const char* variable, const fs::path& path) {
  const char* before = std::getenv(variable);
  std::vector<std::string> entries = split(before == nullptr ? "" : before, ':');
  std::erase(entries, path.string());
  entries.insert(entries.begin(), path);
  set_variable(variable, joined(entries, ":"));
}

// The program may change directory before it first uses the GPU.
void pin_gpus(std::vector<std::string> gpus) {
  for (std::string& gpu : gpus) gpu = config::locate_gpu(gpu);
  // A comma in the path would read as a list.
  if (split(joined(gpus, ","), ',').size() == gpus.size())
    set_variable("WARPSIM_GPU", joined(gpus, ","));
}

void empty_statistics(const std::string& file) {
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0)
    fail(Status::kBadSetting, "cannot write the statistics to {}: {}", file, std::strerror(errno));
  close(descriptor);
  set_variable("WARPSIM_STATS", fs::absolute(file));
}

bool can_run(const std::string& program) {
  if (program.find('/') != std::string::npos) return access(program.c_str(), X_OK) == 0;
  const char* path = std::getenv("PATH");
  errno = ENOENT;
  return std::ranges::any_of(
      split(path == nullptr ? "/usr/bin" : path, ':'),
      [&](const fs::path& folder) { return access((folder / program).c_str(), X_OK) == 0; });
}

[[noreturn]] void refuse(const std::string& program) {
  // The statuses that a shell gives.
  const int status = errno == ENOENT ? 127 : 126;
  log::error(fmt::format("cannot run {}: {}", program, std::strerror(errno)));
  std::exit(status);
}

void run(const Arguments& arguments) {
  const po::variables_map& options = arguments.options;
  if (options.count("functional") != 0) set_variable("WARPSIM_FUNCTIONAL", "1");
  if (options.count("cold-caches") != 0) set_variable("WARPSIM_COLD_CACHES", "1");
  if (options.count("quiet") != 0) set_variable("WARPSIM_QUIET", "1");
  if (options.count("threads") != 0)
    set_variable("WARPSIM_THREADS", options["threads"].as<std::string>());
  if (options.count("stats") != 0)
    set_variable("WARPSIM_STATS", options["stats"].as<std::string>());
  apply_gpu_options(arguments);
  const config::Settings settings = config::Settings::from_environment();
  pin_gpus(config::gpus_or_default(settings.gpus));

  // Earlier statistics are lost only once the run is sure to start.
  const std::string& program = arguments.operands[0];
  if (!can_run(program)) refuse(program);
  if (!settings.statistics_file.empty()) empty_statistics(settings.statistics_file);

  prepend_to("LD_LIBRARY_PATH", installation_root() / "lib");
  prepend_to("LD_AUDIT", installation_root() / "lib" / "libwarpsim-redirect.so");
  execvp(program.c_str(), argument_vector(arguments.operands).data());
  refuse(program);
}

const Command kRun{{"run", "[options] -- PROGRAM [ARGUMENTS]",
                    "Runs a CUDA program on a simulated GPU", 1, true, add_options, run}};

}  // namespace
}  // namespace warpsim::cli
