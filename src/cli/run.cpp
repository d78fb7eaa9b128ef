// `warpsim run`: checks the settings, puts them in the environment, and starts the program.
#include "cli/run.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/child.h"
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

constexpr u8 kReplay = 1;
constexpr u8 kDebug = 2;

// An option, and the variable that carries it to the simulator.
struct RunOption {
  const char* name;
  const char* value;  // null for a switch
  const char* variable;
  const char* help;
  u8 also_for = kReplay;  // the other commands that have it
};

constexpr RunOption kOptions[] = {
    {"functional", nullptr, "WARPSIM_FUNCTIONAL", "Results only, no timing", kReplay | kDebug},
    {"sample", nullptr, "WARPSIM_SAMPLE", "Times as little as it must, and estimates the rest", 0},
    {"cold-caches", nullptr, "WARPSIM_COLD_CACHES", "Flushes the caches before each kernel",
     kReplay | kDebug},
    {"threads", "N", "WARPSIM_THREADS", "Host threads; by default one for each core"},
    {"time-kernels", "REGEX", "WARPSIM_TIME_KERNELS", "Times only kernels with such names",
     kReplay | kDebug},
    {"time-launches", "A-B", "WARPSIM_TIME_LAUNCHES",
     "Times only these launches, which count from 0", kReplay | kDebug},
    {"time-ranges", "NAME,...", "WARPSIM_TIME_RANGES",
     "Times only the launches within NVTX ranges of these names"},
    {"profile-from-start", "on|off", "WARPSIM_PROFILE_FROM_START",
     "With off, times only between cudaProfilerStart and cudaProfilerStop", 0},
    {"capture", "DIR", "WARPSIM_CAPTURE", "Saves the launches that are timed, for warpsim replay",
     0},
    {"stats", "FILE", "WARPSIM_STATS", "Writes statistics as JSON Lines"},
    {"gpgpusim-stats", nullptr, "WARPSIM_GPGPUSIM_STATS",
     "Also prints GPGPU-Sim's statistics lines on standard output"},
    {"quiet", nullptr, "WARPSIM_QUIET", "Prints only warnings and errors", kReplay | kDebug},
    {"every-launch", nullptr, "WARPSIM_EVERY_LAUNCH",
     "Prints a summary of each launch, however many there are"},
    {"sanitize", "memory,race", "WARPSIM_SANITIZE",
     "Reports bad accesses and races; the exit status is then not 0", kDebug},
    {"trace", "FILE", "WARPSIM_TRACE", "Writes a timeline that Perfetto opens"},
    {"observe", "NAME,...", "WARPSIM_OBSERVE", "Attaches observers, such as cycle_log"}};

// The program may change directory before it first uses the GPU.
void pin_gpus(std::vector<std::string> gpus) {
  for (std::string& gpu : gpus) gpu = config::locate_gpu(gpu);
  // A comma in the path would read as a list.
  if (split(joined(gpus, ","), ',').size() == gpus.size())
    set_variable("WARPSIM_GPU", joined(gpus, ","));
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

void add_options(po::options_description& options) { add_run_options(options, RunOptions::kAll); }

void run(const Arguments& arguments) { run_under_simulator(arguments, arguments.operands); }

const Command kRun{{"run", "[options] -- PROGRAM [ARGUMENTS]",
                    "Runs a CUDA or OpenCL program on a simulated GPU", 1, true, add_options, run,
                    "warpsim run -- ./app input.txt\n"
                    "# Results only, on two different GPUs\n"
                    "warpsim run --functional --gpu t4,a100 -- python3 app.py\n"
                    "# Half the SMs, with statistics\n"
                    "warpsim run --set sm.count=66 --stats half.jsonl -- ./app"}};

}  // namespace

void add_run_options(po::options_description& options, RunOptions which) {
  add_gpu_options(options);
  for (const RunOption& option : kOptions) {
    if (which != RunOptions::kAll &&
        (option.also_for & (which == RunOptions::kForReplay ? kReplay : kDebug)) == 0)
      continue;
    if (option.value == nullptr) {
      options.add_options()(option.name, option.help);
    } else {
      options.add_options()(option.name, po::value<std::string>()->value_name(option.value),
                            option.help);
    }
  }
}

std::string find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  errno = ENOENT;
  const std::vector<std::string> folders = name.find('/') != std::string::npos
                                               ? std::vector<std::string>{""}
                                               : split(path == nullptr ? "/usr/bin" : path, ':');
  for (const fs::path folder : folders) {
    if (access((folder / name).c_str(), X_OK) == 0) return folder / name;
  }
  return {};
}

std::vector<config::Config> prepare_run(const Arguments& arguments,
                                        const std::vector<std::string>& command) {
  for (const RunOption& option : kOptions) {
    if (arguments.options.count(option.name) == 0) continue;
    set_variable(option.variable,
                 option.value == nullptr ? "1" : arguments.options[option.name].as<std::string>());
  }
  std::vector<config::Config> configs = apply_gpu_options(arguments);
  const config::Settings settings = config::Settings::from_environment();
  pin_gpus(config::gpus_or_default(settings.gpus));

  observe::check_names(settings);
  if (find_program(command[0]).empty()) refuse(command[0]);
  return configs;
}

void lead_to_simulator() {
  for (const auto& [name, value] : simulator_environment()) set_variable(name, value);
}

void run_under_simulator(const Arguments& arguments, const std::vector<std::string>& command) {
  prepare_run(arguments, command);
  const config::Settings settings = config::Settings::from_environment();
  RunOutputs outputs(settings, command);
  lead_to_simulator();
  run_and_watch(command, outputs);
}

}  // namespace warpsim::cli
