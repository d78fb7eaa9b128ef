// A command of `warpsim` is one file that declares a Command.
#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/registry.h"
#include "config/config.h"

namespace warpsim::cli {

namespace po = boost::program_options;

struct Arguments {
  po::variables_map options;
  std::vector<std::string> operands;
};

class Command {
 public:
  struct Description {
    std::string_view name;
    std::string_view usage;  // what follows the name
    std::string_view job;
    u32 operands;         // how many it takes
    bool runs_a_program;  // its first operand, after which all words are that program's
    void (*add_options)(po::options_description&);
    void (*run)(const Arguments&);
    std::string_view examples;  // a command, or a comment after #, on each line
    bool is_internal = false;   // left out of the lists
    bool takes_more_operands = false;
  };

  explicit Command(const Description& description) : about(description) {
    enrolled<Command>().push_back(this);
  }
  Command(const Command&) = delete;

  const Description about;
};

// Those for users, by name.
std::vector<const Command::Description*> listed_commands();
// With --help.
po::options_description options_of(const Command::Description& command);

// --gpu, --set and --plugin, which several commands have.
void add_gpu_options(po::options_description& options);
// Puts them in the environment, where they beat what was there, and loads the plug-ins.
void export_gpu_options(const Arguments& arguments);
// Also reads the configs.
std::vector<config::Config> apply_gpu_options(const Arguments& arguments);

void set_variable(const std::string& name, const std::string& value);

}  // namespace warpsim::cli
