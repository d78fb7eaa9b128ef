// `warpsim run`: checks the settings, puts them in the environment, and starts the program.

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
#include "cli/run_outputs.h"
#include "config/reader.h"
#include "config/settings.h"
#include "device/bypass.h"
#include "device/observers.h"

namespace warpsim::cli {
namespace {

namespace fs = std::filesystem;

// The statuses that a shell gives.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

void add_options(po::options_description& options) {
  add_gpu_options(options);
  options.add_options()("functional", "Results only, no timing")(
      "sample", "Times as little as it must, and estimates the rest")(
      "cold-caches", "Flushes the caches before each kernel")(
      "threads", po::value<std::string>()->value_name("N"),
      "Host threads; by default one for each core")(
      "time-kernels", po::value<std::string>()->value_name("REGEX"),
      "Times only kernels with such names, and runs the rest functionally")(
      "time-launches", po::value<std::string>()->value_name("A-B"),
      "Times only these launches, which count from 0")(
      "time-ranges", po::value<std::string>()->value_name("NAME,..."),
      "Times only the launches within NVTX ranges of these names")(
      "profile-from-start", po::value<std::string>()->value_name("on|off"),
      "With off, times only between cudaProfilerStart and cudaProfilerStop")(
      "stats", po::value<std::string>()->value_name("FILE"), "Writes statistics as JSON Lines")(
      "gpgpusim-stats", "Also prints GPGPU-Sim's statistics lines on standard output")(
      "quiet", "Prints only warnings and errors")(
      "every-launch", "Prints a summary of each launch, however many there are")(
      "sanitize", po::value<std::string>()->value_name("memory,race"),
      "Reports bad accesses and races; the exit status is then not 0")(
      "trace", po::value<std::string>()->value_name("FILE"),
      "Writes a timeline that Perfetto opens")("observe",
                                               po::value<std::string>()->value_name("NAME,..."),
                                               "Attaches observers, such as cycle_log");
}

// The program may change directory before it first uses the GPU.
void pin_gpus(std::vector<std::string> gpus) {
  for (std::string& gpu : gpus) gpu = config::locate_gpu(gpu);
  // A comma in the path would read as a list.
  if (split(joined(gpus, ","), ',').size() == gpus.size())
    set_variable("WARPSIM_GPU", joined(gpus, ","));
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
  const int status = errno == ENOENT ? kNotFound : kCannotRun;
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

[[noreturn]] void run_and_watch(const std::vector<std::string>& command, RunOutputs& outputs) {
  const std::string unreached = make_unreached_folder();
  const int status = run_as_child([&] {
    set_variable(device::kUnreachedVariable, unreached);
    execvp(command[0].c_str(), argument_vector(command).data());
    refuse(command[0]);
  });
  const bool has_reached = rmdir(unreached.c_str()) != 0;
  if (has_reached) {
    // For a `warpsim run` around this one.
    device::note_simulator_reached();
  } else if (WIFEXITED(status) && WEXITSTATUS(status) != kCannotRun &&
             WEXITSTATUS(status) != kNotFound) {
    log::warning_once(command[0] +
                      " never reached the simulator: it made no CUDA or OpenCL call "
                      "that warpsim could take");
  }
  end_like(outputs.finish(status, has_reached));
}

void run(const Arguments& arguments) {
  const po::variables_map& options = arguments.options;
  if (options.count("functional") != 0) set_variable("WARPSIM_FUNCTIONAL", "1");
  if (options.count("sample") != 0) set_variable("WARPSIM_SAMPLE", "1");
  if (options.count("cold-caches") != 0) set_variable("WARPSIM_COLD_CACHES", "1");
  if (options.count("gpgpusim-stats") != 0) set_variable("WARPSIM_GPGPUSIM_STATS", "1");
  if (options.count("every-launch") != 0) set_variable("WARPSIM_EVERY_LAUNCH", "1");
  if (options.count("quiet") != 0) set_variable("WARPSIM_QUIET", "1");
  for (const auto& [flag, variable] : {std::pair{"threads", "WARPSIM_THREADS"},
                                       {"time-kernels", "WARPSIM_TIME_KERNELS"},
                                       {"time-launches", "WARPSIM_TIME_LAUNCHES"},
                                       {"time-ranges", "WARPSIM_TIME_RANGES"},
                                       {"profile-from-start", "WARPSIM_PROFILE_FROM_START"},
                                       {"stats", "WARPSIM_STATS"},
                                       {"sanitize", "WARPSIM_SANITIZE"},
                                       {"trace", "WARPSIM_TRACE"},
                                       {"observe", "WARPSIM_OBSERVE"}}) {
    if (options.count(flag) != 0) set_variable(variable, options[flag].as<std::string>());
  }

  apply_gpu_options(arguments);
  const config::Settings settings = config::Settings::from_environment();
  pin_gpus(config::gpus_or_default(settings.gpus));

  observe::check_names(settings);
  if (!can_run(arguments.operands[0])) refuse(arguments.operands[0]);
  RunOutputs outputs(settings, arguments.operands);
  for (const auto& [name, value] : simulator_environment()) set_variable(name, value);
  run_and_watch(arguments.operands, outputs);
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
