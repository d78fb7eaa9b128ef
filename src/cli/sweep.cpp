// `warpsim sweep`: runs programs at every combination of some keys' values.
#include <cstdlib>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "config/reader.h"
#include "config/settings.h"
#include "sweep/local.h"
#include "sweep/results.h"
#include "sweep/script.h"
#include "sweep/slurm.h"

namespace warpsim::cli {
namespace {

using Words = std::vector<std::string>;

// sbatch has the same.
constexpr const char* kSlurmOptions[] = {"account", "partition", "time", "mem"};

void add_options(po::options_description& options) {
  const auto word = [](const char* name) { return po::value<std::string>()->value_name(name); };
  const auto words = [](const char* name) { return po::value<Words>()->value_name(name); };
  auto add = options.add_options();
  add("vary", words("KEY=A,B,.."), "A config key, or 'gpu', and its values; may repeat");
  add("out", word("DIR"), "The folder for the points, the tables and results.html");
  add("program", words("'NAME: COMMAND'"), "A program with its name and arguments; may repeat");
  add("programs", words("FILE"), "A file with such a program on each line; may repeat");
  add("baseline", words("KEY=VALUE,.."),
      "The values of varied keys that speed-ups are relative to");
  add_gpu_options(options);
  add("functional", "Results only, no timing");
  add("sample", "Times as little as it must, and estimates the rest");
  add("cold-caches", "Flushes the caches before each kernel");
  add("gpgpusim-stats", "Adds GPGPU-Sim's statistics lines to each point's output");
  add("link", words("PATH"), "Input that each point's folder gets a link to; may repeat");
  add("jobs,j", word("N"), "Points at a time; by default all cores are used, or what Slurm gives");
  add("threads", word("N"), "Host threads for each point; by default 1");
  add("slurm", "Runs the points as a Slurm job array");
  add("account", word("NAME"), "For Slurm: the account to charge");
  add("partition", word("NAME"), "For Slurm: the partition");
  add("time", word("LIMIT"), "For Slurm: the time limit of a point");
  add("mem", word("SIZE"), "For Slurm: the memory of a point");
  add("sbatch", words("OPTION"), "For Slurm: any other option, as --sbatch=--qos=long; may repeat");
}

template <class T>
T value_of(const Arguments& arguments, const char* name) {
  return arguments.options.count(name) == 0 ? T() : arguments.options[name].as<T>();
}

// 0 if it is not given.
std::size_t jobs(const Arguments& arguments) {
  const auto text = value_of<std::string>(arguments, "jobs");
  const u32 count = parse_number<u32>(text).value_or(0);
  if (arguments.options.count("jobs") != 0 && count == 0)
    throw po::error(fmt::format("--jobs must be a whole number from 1, not '{}'", text));
  return count;
}

Words sbatch_options(const Arguments& arguments) {
  Words options;
  for (const char* name : kSlurmOptions) {
    if (arguments.options.count(name) != 0)
      options.push_back(fmt::format("--{}={}", name, value_of<std::string>(arguments, name)));
  }
  for (const std::string& option : value_of<Words>(arguments, "sbatch")) {
    if (!option.starts_with('-'))
      throw po::error("--sbatch needs an option, as --sbatch=--qos=long");
    options.push_back(option);
  }
  if (!options.empty() && arguments.options.count("slurm") == 0)
    throw po::error(options[0] + " is for Slurm; add --slurm");
  return options;
}

// The points inherit the environment.
config::Settings export_settings(const Arguments& arguments) {
  export_gpu_options(arguments);
  for (const auto& [flag, variable] : {std::pair{"functional", "WARPSIM_FUNCTIONAL"},
                                       {"sample", "WARPSIM_SAMPLE"},
                                       {"cold-caches", "WARPSIM_COLD_CACHES"},
                                       {"gpgpusim-stats", "WARPSIM_GPGPUSIM_STATS"}}) {
    if (arguments.options.count(flag) != 0) set_variable(variable, "1");
  }
  if (arguments.options.count("threads") != 0)
    set_variable("WARPSIM_THREADS", value_of<std::string>(arguments, "threads"));
  if (config::Settings::from_environment().threads == 0) set_variable("WARPSIM_THREADS", "1");
  return config::Settings::from_environment();
}

sweep::Plan plan_of(const Words& varied, const config::Settings& settings, std::size_t programs) {
  if (settings.gpus.size() > 1) {
    fail(Status::kBadSetting,
         "a sweep takes one kind of GPU; use --vary gpu=A,B to compare them, or --set "
         "device.count=N for several devices");
  }
  Words overrides = settings.overrides;
  for (const std::string& mode : config::Settings::simulation_overrides())
    overrides.push_back(mode);
  return sweep::Plan::of(varied, config::gpus_or_default(settings.gpus)[0], overrides, programs);
}

void run(const Arguments& arguments) {
  const auto varied = value_of<Words>(arguments, "vary");
  const auto out = value_of<std::string>(arguments, "out");
  if (varied.empty() || out.empty())
    throw po::error("a sweep needs --vary KEY=A,B,.. and --out DIR");
  const sweep::ProgramSources sources{arguments.operands, value_of<Words>(arguments, "programs"),
                                      value_of<Words>(arguments, "program"),
                                      value_of<Words>(arguments, "link")};
  if (sources.command.empty() && sources.files.empty() && sources.lines.empty())
    throw po::error("a sweep needs -- PROGRAM [ARGUMENTS], --program or --programs");
  sweep::SlurmRequest request{sbatch_options(arguments), jobs(arguments)};
  const config::Settings settings = export_settings(arguments);
  request.options.insert(request.options.begin(),
                         fmt::format("--cpus-per-task={}", settings.threads));

  const std::vector<sweep::Program> programs = sweep::read_programs(sources);
  sweep::Plan plan = plan_of(varied, settings, programs.size());
  const auto baseline = sweep::Baseline::of(value_of<Words>(arguments, "baseline"), plan);
  sweep::Study study(out, std::move(plan), programs);
  const bool uses_slurm = arguments.options.count("slurm") != 0;
  const sweep::Slurm slurm(study.folder(), request);
  if (uses_slurm) slurm.wait_for_earlier_jobs();

  const std::vector<sweep::PointFolder> waiting = study.prepare();
  const std::size_t total = programs.size() * study.plan().points.size();
  log::info(fmt::format("{} points, of which {} are to run", total, waiting.size()));
  sweep::Progress progress(total - waiting.size(), total);
  if (uses_slurm) {
    slurm.run(waiting, progress);
  } else {
    const std::size_t fitting =
        std::max<std::size_t>(1, sweep::available_cores() / settings.threads);
    sweep::run_locally(waiting, request.at_once == 0 ? fitting : request.at_once, progress);
  }

  const std::size_t missing = sweep::write_results(study, baseline);
  log::info(fmt::format("wrote {0}/results.csv, {0}/summary.csv and {0}/results.html", out));
  if (missing != 0) {
    log::error(
        fmt::format("{} of {} points have no result; see {}/points/*/stderr.txt. The same "
                    "command runs only those again",
                    missing, total, out));
  }
  // The status that a shell gives for the signal.
  if (progress.stop_signal() != 0) std::exit(128 + progress.stop_signal());
  if (missing != 0) std::exit(EXIT_FAILURE);
}

void run_point(const Arguments& arguments) {
  const sweep::PointFolder point(std::filesystem::absolute(arguments.operands[0]));
  if (!exists(point.script()))
    fail(Status::kBadSetting, "{} is not a sweep's point", arguments.operands[0]);
  sweep::Progress progress(0, 1);
  sweep::run_locally({point}, 1, progress);
  if (!point.recorded().has_result()) std::exit(EXIT_FAILURE);
}

const Command kSweep{
    {"sweep", "--vary KEY=A,B,.. --out DIR [options] [-- PROGRAM [ARGUMENTS]]",
     "Runs programs at every combination of some keys' values", 0, true, add_options, run,
     "# Six points on this machine; run it again to finish what is missing\n"
     "warpsim sweep --vary sm.count=33,66,132 --vary l2.size=25MiB,50MiB --out study -- ./app\n"
     "# Speed-ups over the smaller L2, for two programs and as their geometric mean\n"
     "warpsim sweep --vary l2.size=25MiB,50MiB --baseline l2.size=25MiB --out l2 --program 'bfs: "
     "./bfs road.txt' --program 'gemm: ./gemm 512'\n"
     "# On a cluster\n"
     "warpsim sweep --vary gpu=t4,a100,h100 --out gpus --slurm --time 2:00:00 -- ./app"}};
const Command kPoint{{.name = "sweep-point",
                      .usage = "FOLDER",
                      .job = "Runs one point of a sweep, as a Slurm job does",
                      .operands = 1,
                      .run = run_point,
                      .is_internal = true}};

}  // namespace
}  // namespace warpsim::cli
