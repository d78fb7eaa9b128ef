// `warpsim calibrate`. The work is a script's, so that it can also go to a GPU machine by itself.
#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "base/system.h"
#include "cli/command.h"

namespace warpsim::cli {
namespace {

void add_options(po::options_description& options) {
  const auto file = [] { return po::value<std::string>()->value_name("FILE"); };
  options.add_options()("output,o", file(), "The config to write")(
      "figures", file(), "Also writes what was measured")("from", file(),
                                                          "Takes such figures, and needs no GPU")(
      "allow-simulated", "Measures a simulated GPU all the same");
}

void calibrate(const Arguments& arguments) {
  const po::variables_map& options = arguments.options;
  if (options.count("output") == 0) fail(Status::kBadSetting, "name the config to write: -o FILE");
  std::vector<std::string> command{"python3", "-B", installation_root() / "calibrate/calibrate.py"};
  for (const char* name : {"output", "figures", "from"}) {
    if (options.count(name) != 0)
      command.push_back(fmt::format("--{}={}", name, options[name].as<std::string>()));
  }
  if (options.count("allow-simulated") != 0) command.emplace_back("--allow-simulated");
  execvp(command[0].c_str(), argument_vector(command).data());
  fail(Status::kNotFound, "calibration needs python3: {}", std::strerror(errno));
}

const Command kCalibrate{{"calibrate", "-o FILE [options]",
                          "Measures a real GPU and writes its config", 0, false, add_options,
                          calibrate,
                          "warpsim calibrate -o mine.config\n"
                          "warpsim run --gpu mine.config -- ./app"}};

}  // namespace
}  // namespace warpsim::cli
