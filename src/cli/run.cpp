// `warpsim run`: checks the settings, puts them in the environment, and starts the program.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/child.h"
#include "cli/command.h"
#include "cli/environment.h"
#include "cli/observing.h"
#include "config/reader.h"
#include "config/settings.h"
#include "device/bypass.h"

namespace warpsim::cli {
namespace {

namespace fs = std::filesystem;

void add_options(po::options_description& options) {
  add_gpu_options(options);
  options.add_options()("functional", "Results only, no timing")(
      "cold-caches", "Flushes the caches before each kernel")(
      "threads", po::value<std::string>()->value_name("N"),
      "Host threads; by default one for each core")(
      "time-kernels", po::value<std::string>()->value_name("REGEX"),
      "Times only kernels with such names, and runs the rest functionally")(
      "time-launches", po::value<std::string>()->value_name("A-B"),
      "Times only these launches, which count from 0")(
      "stats", po::value<std::string>()->value_name("FILE"), "Writes statistics as JSON Lines")(
      "gpgpusim-stats", "Also prints GPGPU-Sim's statistics lines on standard output")(
      "quiet", "Prints only warnings and errors");
  add_observer_options(options);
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

// Empty if there is no room for it.
std::string make_unreached_folder() {
  std::error_code ignored;
  const fs::path temporary = fs::temp_directory_path(ignored);
  std::string folder = fs::absolute(temporary / "warpsim-XXXXXX", ignored);
  return temporary.empty() || mkdtemp(folder.data()) == nullptr ? "" : folder;
}

[[noreturn]] void run_and_watch(const std::vector<std::string>& command) {
  const std::string unreached = make_unreached_folder();
  const int status = run_as_child([&] {
    set_variable(device::kUnreachedVariable, unreached);
    execvp(command[0].c_str(), argument_vector(command).data());
    const int cause = errno;
    rmdir(unreached.c_str());
    errno = cause;
    refuse(command[0]);
  });
  if (rmdir(unreached.c_str()) != 0) {
    // For a `warpsim run` around this one.
    device::note_simulator_reached();
  } else if (WIFEXITED(status)) {
    log::warning_once(command[0] +
                      " never reached the simulator: it made no CUDA or OpenCL call "
                      "that warpsim could take");
  }
  end_like(with_verdict(status));
}

void run(const Arguments& arguments) {
  const po::variables_map& options = arguments.options;
  if (options.count("functional") != 0) set_variable("WARPSIM_FUNCTIONAL", "1");
  if (options.count("cold-caches") != 0) set_variable("WARPSIM_COLD_CACHES", "1");
  if (options.count("gpgpusim-stats") != 0) set_variable("WARPSIM_GPGPUSIM_STATS", "1");
  if (options.count("quiet") != 0) set_variable("WARPSIM_QUIET", "1");
  for (const auto& [flag, variable] : {std::pair{"threads", "WARPSIM_THREADS"},
                                       {"time-kernels", "WARPSIM_TIME_KERNELS"},
                                       {"time-launches", "WARPSIM_TIME_LAUNCHES"},
                                       {"stats", "WARPSIM_STATS"}}) {
    if (options.count(flag) != 0) set_variable(variable, options[flag].as<std::string>());
  }
  export_observer_options(arguments);
  apply_gpu_options(arguments);
  const config::Settings settings = config::Settings::from_environment();
  pin_gpus(config::gpus_or_default(settings.gpus));

  // Earlier statistics are lost only once the run is sure to start.
  const std::string& program = arguments.operands[0];
  if (!can_run(program)) refuse(program);
  if (!settings.statistics_file.empty()) empty_statistics(settings.statistics_file);
  prepare_observers(settings);

  for (const auto& [name, value] : simulator_environment()) set_variable(name, value);
  run_and_watch(arguments.operands);
}

const Command kRun{{"run", "[options] -- PROGRAM [ARGUMENTS]",
                    "Runs a CUDA or OpenCL program on a simulated GPU", 1, true, add_options, run,
                    "warpsim run -- ./app input.txt\n"
                    "# Results only, on two different GPUs\n"
                    "warpsim run --functional --gpu t4,a100 -- python3 app.py\n"
                    "# Half the SMs, with statistics\n"
                    "warpsim run --set sm.count=66 --stats half.jsonl -- ./app"}};

}  // namespace
}  // namespace warpsim::cli
