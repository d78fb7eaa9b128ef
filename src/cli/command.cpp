#include "cli/command.h"

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "config/reader.h"
#include "config/settings.h"

namespace warpsim::cli {

void set_variable(const std::string& name, const std::string& value) {
  setenv(name.c_str(), value.c_str(), 1);
}

void add_gpu_options(po::options_description& options) {
  options.add_options()("gpu", po::value<std::string>()->value_name("NAME|FILE[,...]"),
                        "The GPU model; a list gives one device for each")(
      "set", po::value<std::vector<std::string>>()->value_name("KEY=VALUE"),
      "Overrides a config key; may repeat");
}

std::vector<config::Config> apply_gpu_options(const Arguments& arguments) {
  if (arguments.options.count("gpu") != 0) {
    const auto& gpus = arguments.options["gpu"].as<std::string>();
    if (split(gpus, ',').empty()) fail(Status::kBadSetting, "--gpu needs a name or a file");
    set_variable("WARPSIM_GPU", gpus);
  }
  if (arguments.options.count("set") != 0) {
    // Later values win, so keys that only the variable sets still count.
    std::vector<std::string> overrides = config::Settings::from_environment().overrides;
    for (const std::string& setting : arguments.options["set"].as<std::vector<std::string>>())
      overrides.push_back(setting);
    set_variable("WARPSIM_SET", joined(overrides, ";"));
  }
  const config::Settings settings = config::Settings::from_environment();
  return config::read_gpus(settings.gpus, settings.overrides);
}

}  // namespace warpsim::cli
