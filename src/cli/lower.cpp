// `warpsim lower`: the micro-ops of the kernels in a PTX file, a program or a library.
#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "config/gpu.h"
#include "device/code.h"

namespace warpsim::cli {
namespace {

void add_options(po::options_description& options) {
  add_gpu_options(options);
  const std::string passes = "Stops after one of: " + joined(lower::pass_names(), ", ");
  options.add_options()(
      "after", po::value<std::string>()->value_name("PASS")->default_value("", ""), passes.c_str())(
      "kernel", po::value<std::string>()->value_name("TEXT")->default_value("", ""),
      "Only kernels whose name holds this");
}

void run(const Arguments& arguments) {
  const config::Config config = apply_gpu_options(arguments)[0];
  const auto& after = arguments.options["after"].as<std::string>();
  const auto& wanted = arguments.options["kernel"].as<std::string>();
  if (!after.empty() && std::ranges::count(lower::pass_names(), after) == 0) {
    throw po::error(
        fmt::format("unknown pass '{}'; they are {}", after, joined(lower::pass_names(), ", ")));
  }
  // No device holds the variables here, so each gets an address of its own to be known by.
  std::map<const ptx::Variable*, u64> addresses;
  const auto address_of = [&addresses](const ptx::Variable& variable) {
    return addresses.emplace(&variable, (addresses.size() + 1) << 32).first->second;
  };
  u32 found = 0;
  u32 refused = 0;
  const u32 architecture = gpu::architecture(config);
  u32 without_ptx = 0;
  for (const device::Code& code :
       device::Code::all_in_file(arguments.operands[0], architecture, without_ptx)) {
    for (const ptx::Function* kernel : code.kernels()) {
      const std::string symbol(kernel->name);
      if ((symbol + ' ' + demangled(symbol)).find(wanted) == std::string::npos) continue;
      ++found;
      try {
        const auto resources = code.resources_of(*kernel, architecture).resources;
        fmt::print("{}\n", lower::lower_to_text(
                               {code.syntax(), *kernel, config, address_of, resources}, after));
      } catch (const Error& error) {
        log::error(fmt::format("kernel {} cannot run:\n  {}", demangled(symbol), error.what()));
        ++refused;
      }
    }
  }
  if (without_ptx != 0)
    log::warning_once(fmt::format("{} of the modules have no PTX; add -lineinfo", without_ptx));
  if (found == 0) fail(Status::kNotFound, "{} has no such kernel", arguments.operands[0]);
  if (refused != 0)
    fail(Status::kNotSimulated, "{} of {} kernels cannot be lowered", refused, found);
}

const Command kLower{{"lower", "FILE [options]",
                      "Prints the micro-ops of the kernels in a PTX file or a program", 1, false,
                      add_options, run,
                      "warpsim lower ./app --kernel saxpy\n"
                      "# Before any optimising\n"
                      "warpsim lower kernel.ptx --after translate"}};

}  // namespace
}  // namespace warpsim::cli
