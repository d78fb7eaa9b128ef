#include "cli/command.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "config/plugins.h"
#include "config/reader.h"
#include "config/settings.h"

namespace warpsim::cli {

namespace {

// Those of the option are added to those of the variable. Their paths become absolute, since the
// program may change directory before it first uses the GPU.
void export_plugins(const Arguments& arguments) {
  std::vector<std::string> files = config::Settings::from_environment().plugins;
  if (arguments.options.count("plugin") != 0) {
    for (const std::string& file : arguments.options["plugin"].as<std::vector<std::string>>())
      files.push_back(file);
  }
  config::load_plugins(files);
  std::vector<std::string> paths;
  for (const std::string& file : files) {
    const std::string path = std::filesystem::canonical(file);
    if (path.find(':') != std::string::npos) {
      fail(Status::kBadSetting,
           "the path of the plug-in {} has a colon, which separates those in WARPSIM_PLUGIN", path);
    }
    if (std::ranges::count(paths, path) == 0) paths.push_back(path);
  }
  if (!paths.empty()) set_variable("WARPSIM_PLUGIN", joined(paths, ":"));
}

}  // namespace

void set_variable(const std::string& name, const std::string& value) {
  setenv(name.c_str(), value.c_str(), 1);
}

std::vector<const Command::Description*> listed_commands() {
  std::vector<const Command::Description*> commands;
  for (const Command* command : enrolled<Command>()) {
    if (!command->about.is_internal) commands.push_back(&command->about);
  }
  std::ranges::sort(commands, {}, &Command::Description::name);
  return commands;
}

po::options_description options_of(const Command::Description& command) {
  po::options_description options("Options", 100);
  if (command.add_options != nullptr) command.add_options(options);
  options.add_options()("help,h", "Prints this help");
  return options;
}

void add_gpu_options(po::options_description& options) {
  options.add_options()(
      "gpu", po::value<std::string>()->value_name("NAME|FILE[,...]"),
      "A shipped GPU, or a config file, ours or GPGPU-Sim's; a list gives one device for each")(
      "set", po::value<std::vector<std::string>>()->value_name("KEY=VALUE"),
      "Overrides a config key; may repeat")(
      "plugin", po::value<std::vector<std::string>>()->value_name("FILE.so"),
      "Loads policies, probes and observers that were built outside warpsim; may repeat");
}

void export_gpu_options(const Arguments& arguments) {
  export_plugins(arguments);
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
}

std::vector<config::Config> apply_gpu_options(const Arguments& arguments) {
  export_gpu_options(arguments);
  const config::Settings settings = config::Settings::from_environment();
  // A program that is run gives the notice itself.
  return config::read_gpus(settings.gpus, settings.overrides, config::Notice::kOmit);
}

}  // namespace warpsim::cli
