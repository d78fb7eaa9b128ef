#include "cli/run_outputs.h"

#include <sys/wait.h>
#include <unistd.h>

#include <random>

#include "base/error.h"
#include "base/text.h"
#include "captures/writer.h"
#include "cli/command.h"

namespace warpsim::cli {
namespace {

namespace fs = std::filesystem;

// The outputs of a run around this one, to which this one only adds.
constexpr const char* kClaimed = "WARPSIM_CLAIMED";

// All files that the program may be told to use.
std::vector<std::string> files_in(const std::vector<std::string>& command) {
  std::vector<std::string> files = command;
  for (const std::string& word : command) files.push_back(word.substr(word.find('=') + 1));
  files.emplace_back("/dev/stdin");
  return files;
}

}  // namespace

RunOutputs::RunOutputs(const config::Settings& settings, const std::vector<std::string>& command) {
  const char* outer = std::getenv(kClaimed);
  std::string claimed = outer == nullptr ? "\n" : outer;
  const std::string inherited = claimed;
  std::vector<std::string> others = files_in(command);
  const auto is_inherited = [&inherited](const std::string& path) {
    return inherited.find('\n' + path + '\n') != std::string::npos;
  };
  if (!settings.capture_folder.empty() && !is_inherited(settings.capture_folder)) {
    const captures::Writer writer(settings.capture_folder);
    capture_ = writer.claim();
    set_variable("WARPSIM_CAPTURE", writer.folder());
    set_variable(captures::kRunVariable, fmt::format("{:08x}", std::random_device()()));
    claimed += writer.folder().string() + '\n';
  }
  try {
    for (const auto& [path, kind, variable] :
         {std::tuple{settings.statistics_file, kStatisticsFile, "WARPSIM_STATS"},
          {settings.trace_file, kTraceFile, "WARPSIM_TRACE"}}) {
      if (path.empty() || is_inherited(path)) continue;
      outputs_.emplace_back(path, kind, others).file.claim();
      others.push_back(path);
      set_variable(variable, fs::absolute(path));
      claimed += fs::absolute(path).string() + '\n';
    }
  } catch (const Error&) {
    for (Output& output : outputs_) output.file.give_up();
    throw;
  }
  for (Output& output : outputs_) output.earlier_contents = output.file.take_contents();
  if (outputs_.empty() && !capture_ && settings.observers.empty()) return;
  set_variable(kClaimed, claimed);

  std::error_code ignored;
  std::string file = fs::absolute(fs::temp_directory_path(ignored) / "warpsim-XXXXXX", ignored);
  if (close(mkstemp(file.data())) == 0) set_variable("WARPSIM_VERDICT", verdict_ = file);
}

int RunOutputs::finish(int wait_status, bool has_reached_simulator) {
  const bool has_failed = !verdict_.empty() && unlink(verdict_.c_str()) != 0;
  if (wait_status != 0 && !has_reached_simulator) {
    for (Output& output : outputs_) {
      if (!output.earlier_contents.empty()) output.file.write(output.earlier_contents);
      output.file.give_up();
    }
  }
  return has_failed && wait_status == 0 ? W_EXITCODE(EXIT_FAILURE, 0) : wait_status;
}

}  // namespace warpsim::cli
