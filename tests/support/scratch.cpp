#include "support/scratch.h"

#include <cstdlib>
#include <fstream>

#include "base/system.h"

namespace warpsim::test {

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "warpsim-test-XXXXXX";
  folder_ = mkdtemp(name.data());
}

Scratch::~Scratch() { std::filesystem::remove_all(folder_); }

std::string Scratch::write(const std::string& name, const std::string& text) const {
  std::filesystem::create_directories((folder_ / name).parent_path());
  std::ofstream(folder_ / name, std::ios::binary) << text;
  return folder_ / name;
}

std::string Scratch::read(const std::string& name) const { return read_file(folder_ / name); }

Outcome Scratch::run(const std::string& command) const {
  const std::string script =
      "cd \"$1\"; unset \"${!WARPSIM_@}\" LD_AUDIT; export ROOT=$2 PROGRAMS=$3 "
      "PATH=$2/bin:$PATH:" TOOLKIT_FOLDER
      "\n"
      "(eval \"$4\") >.out 2>.err; echo $? >.status";
  run_program({"bash", "-c", script, "bash", folder_, installation_root(), PROGRAM_FOLDER, command},
              "");
  return {std::stoi(read(".status")), read(".out"), read(".err")};
}

}  // namespace warpsim::test
