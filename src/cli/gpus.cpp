// `warpsim gpus` and `warpsim config`: the GPU models, and one model's keys.
#include <fmt/format.h>

#include "base/error.h"
#include "cli/command.h"
#include "config/gpu.h"
#include "config/reader.h"
#include "config/settings.h"

namespace warpsim::cli {
namespace {

void list_gpus(const Arguments& /*arguments*/) {
  for (const std::string& name : config::shipped_gpus()) {
    const config::Config config = config::read_gpu(name);
    fmt::print("{:<8} {:<24} sm_{}, {:>3} SMs at {} MHz, {:>3} GiB\n", name, config[gpu::kName],
               gpu::architecture(config), config[gpu::kSms], config[gpu::kSmClock],
               divide_up(config[gpu::kDramSize].count, kGiB));
  }
}

void print_config(const Arguments& arguments) {
  export_gpu_options(arguments);
  const config::Settings settings = config::Settings::from_environment();
  const std::vector<config::Config> configs = config::read_gpus(settings.gpus, settings.overrides);
  if (configs.size() > 1)
    fail(Status::kBadSetting, "a config file describes one kind of GPU; name only one");
  fmt::print("{}", configs[0].to_file());
}

const Command kGpus{
    {"gpus", "", "Lists the shipped GPU models", 0, false, nullptr, list_gpus, "warpsim gpus"}};
const Command kConfig{{"config", "[options]",
                       "Prints the resolved config, each key with its meaning", 0, false,
                       add_gpu_options, print_config,
                       "# Starts a GPU of your own from a shipped one\n"
                       "warpsim config --gpu a100 --set sm.count=54 >half.config\n"
                       "# Converts GPGPU-Sim's file\n"
                       "warpsim config --gpu gpgpusim.config >converted.config"}};

}  // namespace
}  // namespace warpsim::cli
