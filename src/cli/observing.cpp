#include "cli/observing.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "device/observers.h"

namespace warpsim::cli {
namespace {

namespace fs = std::filesystem;

// Empty until a sanitizer finds something.
std::string verdict_file;

}  // namespace

void add_observer_options(po::options_description& options) {
  options.add_options()("sanitize", po::value<std::string>()->value_name("memory,race"),
                        "Reports bad accesses and races; the exit status is then not 0")(
      "trace", po::value<std::string>()->value_name("FILE"),
      "Writes a timeline that Perfetto opens")("observe",
                                               po::value<std::string>()->value_name("NAME,..."),
                                               "Attaches observers, such as cycle_log");
}

void export_observer_options(const Arguments& arguments) {
  for (const auto& [option, variable] : {std::pair{"sanitize", "WARPSIM_SANITIZE"},
                                         {"trace", "WARPSIM_TRACE"},
                                         {"observe", "WARPSIM_OBSERVE"}}) {
    if (arguments.options.count(option) != 0)
      set_variable(variable, arguments.options[option].as<std::string>());
  }
}

void prepare_observers(const config::Settings& settings) {
  observe::check_names(settings);
  if (const std::string& file = settings.trace_file; !file.empty()) {
    const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
      fail(Status::kBadSetting, "cannot write the trace to {}: {}", file, std::strerror(errno));
    close(descriptor);
    set_variable("WARPSIM_TRACE", fs::absolute(file));
  }
  if (settings.observes("memory") || settings.observes("race")) {
    std::error_code ignored;
    std::string file = fs::absolute(fs::temp_directory_path(ignored) / "warpsim-XXXXXX", ignored);
    if (close(mkstemp(file.data())) == 0) set_variable("WARPSIM_VERDICT", verdict_file = file);
  }
}

int with_verdict(int wait_status) {
  std::error_code error;
  const bool has_findings = fs::file_size(verdict_file, error) != 0 && !error;
  fs::remove(verdict_file, error);
  return has_findings && wait_status == 0 ? W_EXITCODE(EXIT_FAILURE, 0) : wait_status;
}

}  // namespace warpsim::cli
