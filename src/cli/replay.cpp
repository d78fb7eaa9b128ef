// `warpsim replay`: runs the launches of a capture, in a child that gets their addresses.
#include <sys/personality.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "base/output_file.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/run.h"
#include "device/replay.h"

namespace warpsim::cli {
namespace {

constexpr const char* kChild = "replay-launches";
constexpr const char* kMoves = "WARPSIM_REPLAY_MOVES";  // a letter for each
constexpr std::size_t kMostMoves = 15;

std::vector<std::string> child_command(const std::string& folder) {
  return {installation_root() / "bin" / "warpsim", kChild, "--", folder};
}

void add_options(po::options_description& options) {
  add_run_options(options, RunOptions::kForReplay);
}

void replay(const Arguments& arguments) {
  const captures::Reader reader(arguments.operands[0]);
  if (arguments.options.count("gpu") == 0 && config::Settings::from_environment().gpus.empty()) {
    const std::vector<std::string> files = reader.gpu_files();
    if (files[0].find(',') != std::string::npos)
      fail(Status::kBadSetting,
           "the path {} has a comma, which separates GPUs; rename it, or choose one with --gpu",
           files[0]);
    set_variable("WARPSIM_GPU", joined(files, ","));
  }
  // Each launch is timed by itself, whatever the config says.
  set_variable("WARPSIM_COLD_CACHES", "1");
  set_variable("WARPSIM_SAMPLE", "0");
  set_variable("WARPSIM_PROFILE_FROM_START", "on");
  setenv("WARPSIM_FUNCTIONAL", "0", 0);
  unsetenv("WARPSIM_CAPTURE");
  run_under_simulator(arguments, child_command(arguments.operands[0]));
}

// Linux puts a process's mappings in another part of the address space if its stack has no limit.
// The program and its stack move only if addresses are random, and may then be in the way by
// chance.
[[noreturn]] void start_again_elsewhere(const std::string& folder) {
  personality(PER_LINUX);
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = stack.rlim_cur == stack.rlim_max ? 8 * kMiB : stack.rlim_max;
  const char* known = std::getenv(kMoves);
  const std::string moves = known != nullptr ? known : "";
  if (moves.size() < kMostMoves && setrlimit(RLIMIT_STACK, &stack) == 0) {
    set_variable(kMoves, moves + "x");
    const std::vector<std::string> command = child_command(folder);
    execv(command[0].c_str(), argument_vector(command).data());
  }
  fail(Status::kOutOfMemory,
       "the host cannot give the memory of the capture {} the addresses that it had", folder);
}

void replay_launches(const Arguments& arguments) {
  const captures::Reader reader(arguments.operands[0]);
  const std::vector<captures::SavedLaunch> launches = reader.launches();
  if (!device::reserve_addresses(launches)) start_again_elsewhere(arguments.operands[0]);
  device::Replay replay(device::System::of_process(), reader);
  for (std::size_t number = 0; number < launches.size(); ++number) {
    if (!replay.run(number, launches[number])) mark_run_failed();
  }
}

const Command kReplay{
    {"replay", "[options] DIR", "Times the launches of a capture again, without the program", 1,
     false, add_options, replay,
     "warpsim run --time-kernels attention --capture attention -- python3 model.py\n"
     "warpsim replay attention --set l2.size=25MiB --stats half.jsonl\n"
     "# At many points\n"
     "warpsim sweep --vary sm.count=33,66,132 --out study -- warpsim replay attention"}};
const Command kLaunches{{.name = kChild,
                         .usage = "DIR",
                         .job = "Runs the launches of a capture in this process",
                         .operands = 1,
                         .run = replay_launches,
                         .is_internal = true}};

}  // namespace
}  // namespace warpsim::cli
