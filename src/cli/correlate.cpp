// `warpsim correlate`: runs programs that were measured on a real GPU, and compares.
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>

#include "base/error.h"
#include "base/log.h"
#include "base/output_file.h"
#include "base/system.h"
#include "cli/command.h"
#include "config/reader.h"
#include "config/settings.h"
#include "correlate/comparison.h"

namespace warpsim::cli {
namespace {

namespace fs = std::filesystem;

void add_options(po::options_description& options) {
  add_gpu_options(options);
  const auto path = [](const char* name) { return po::value<std::string>()->value_name(name); };
  options.add_options()("measured", path("FILE"),
                        "The measured launches; by default those of bench/workloads on this GPU")(
      "programs", path("DIR"), "Where their programs are; by default in the build folder")(
      "output,o", path("FILE"), "Writes a page with a scatter plot")(
      "summary", "Prints only the mean and the largest errors");
}

fs::path path_of(const Arguments& arguments, const char* option, const fs::path& otherwise) {
  return arguments.options.count(option) != 0
             ? fs::path(arguments.options[option].as<std::string>())
             : installation_root() / otherwise;
}

std::string statistics_of(const fs::path& folder, const correlate::CommandLine& command) {
  const fs::path program = folder / command.front();
  const int memory = memfd_create("statistics", MFD_CLOEXEC);
  const std::string file = fmt::format("/proc/{}/fd/{}", getpid(), memory);
  std::vector<std::string> words{installation_root() / "bin/warpsim",
                                 "run",
                                 "--quiet",
                                 "--cold-caches",
                                 "--stats",
                                 file,
                                 "--",
                                 program};
  words.insert(words.end(), command.begin() + 1, command.end());
  const ProgramResult result = run_program(words, "").value_or(ProgramResult{});
  if (!result.succeeded)
    fail(Status::kBadSetting, "{} failed: {}", program.string(), result.output);
  std::string statistics = read_file(file);
  close(memory);
  return statistics;
}

void compare(const Arguments& arguments) {
  apply_gpu_options(arguments);
  const fs::path gpu = config::gpus_or_default(config::Settings::from_environment().gpus)[0];
  const fs::path table =
      path_of(arguments, "measured", "bench/data/" + gpu.stem().string() + "-workloads.csv");
  if (arguments.options.count("measured") == 0 && !fs::exists(table)) {
    fail(Status::kBadSetting, "there are no measurements of {} here; name some with --measured",
         gpu.string());
  }
  std::vector<correlate::Launch> launches = correlate::read_measured(table);

  const fs::path folder = fs::absolute(path_of(arguments, "programs", "build/programs"));
  std::set<correlate::CommandLine> commands;
  for (const correlate::Launch& launch : launches) {
    commands.insert(launch.command);
    const fs::path program = folder / launch.command.front();
    if (fs::exists(program)) continue;
    fail(Status::kBadSetting,
         "{} is not there; `make workloads tensor-workloads` builds those of bench/",
         program.string());
  }
  const PageFile page(path_of(arguments, "output", "/dev/null"), {table});

  for (const correlate::CommandLine& command : commands) {
    if (isatty(STDERR_FILENO) != 0) log::info("running " + command.front());
    correlate::add_simulated(launches, command, statistics_of(folder, command));
  }
  if (arguments.options.count("summary") == 0) fmt::print("{}", correlate::table(launches));
  fmt::print("{}", correlate::summary(launches));
  page.write(correlate::page(launches));
}

const Command kCorrelate{{"correlate", "[options]",
                          "Compares simulated with measured cycles and counters", 0, false,
                          add_options, compare,
                          "warpsim correlate -o correlation.html\n"
                          "# What another scheduler does to the error\n"
                          "warpsim correlate --set sm.warp_scheduler=round_robin --summary"}};

}  // namespace
}  // namespace warpsim::cli
