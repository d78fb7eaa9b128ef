// nvopencl_wrapper: OpenCL C to PTX with NVIDIA's own compiler. This folder needs nothing else:
//   c++ -std=c++17 -o nvopencl_wrapper *.cpp -ldl
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <iostream>

#include "job.h"
#include "sources.h"

namespace warpsim::opencl {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr const char* kUsage = R"(usage: nvopencl_wrapper INPUT.cl OUTPUT.ptx [BUILD OPTIONS]
       nvopencl_wrapper --identify

Builds OpenCL C on NVIDIA's platform and writes the PTX. The build log goes to standard error.
INPUT may be - for standard input. --identify prints which compiler that would be.

  OPENCL_REMOTE_GPU_HOST    build on this host, through ssh
  OPENCL_REMOTE_DIRECTORY   where the host keeps temporary files
  OPENCL_REMOTE_WRAPPER     the host's own copy of this program, if ours cannot run there

Exit status: 0 done, 1 build failed, 2 bad usage or file, 3 no NVIDIA platform,
4 host not reached, 5 bad build options.
)";

// A single word may hold a whole string of options, as clBuildProgram takes it.
std::string options_from(const Words& words) {
  std::string options;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::error_code no_folder;
    const bool is_folder =
        (i > 0 && words[i - 1] == "-I") ||
        (words[i].rfind("-I", 0) == 0 && fs::is_directory(words[i].substr(2), no_folder));
    options += (i > 0 ? " " : "") + (is_folder ? quoted_option(words[i]) : words[i]);
  }
  return options;
}

Job job_from(const Words& words) {
  const std::string& input = words[0];
  const std::optional<std::string> source = read_whole_file(input == "-" ? "/dev/stdin" : input);
  if (!source) throw std::runtime_error("cannot read " + input + ": " + std::strerror(errno));
  std::error_code no_output_yet;
  if (fs::equivalent(input, words[1], no_output_yet))
    throw std::runtime_error("the output would overwrite " + input);
  Job job{false, *source, options_from({words.begin() + 2, words.end()})};
  const fs::path folder = fs::path(input).parent_path();
  if (!folder.empty() && source->find("include") != source->npos)
    job.options += " -I " + quoted_option(folder.native());
  return job;
}

Answer run(const Job& job) {
  const char* const variable = std::getenv("OPENCL_REMOTE_GPU_HOST");
  const Words host = option_words(variable != nullptr ? variable : "");
  if (host.size() > 1)
    throw std::runtime_error(
        "OPENCL_REMOTE_GPU_HOST must be one word, such as user@host. Put ssh's options in "
        "~/.ssh/config.");
  Answer answer = host.empty() ? run_here(job) : run_remotely(job, host[0]);
  std::cerr << answer.log;
  return answer;
}

Verdict obey(const Words& words) {
  if (words == Words{"--help"} || words == Words{"-h"}) {
    std::cout << kUsage;
    return Verdict::kDone;
  }
  if (words == Words{"--identify"}) {
    const Answer answer = run({true, "", ""});
    if (answer.verdict == Verdict::kDone) std::cout << kCompilerNote << answer.output;
    return answer.verdict;
  }
  if (words.size() < 2) {
    std::cerr << kUsage;
    return Verdict::kBadUsage;
  }
  if (words[0] == "--serve") {
    serve(words[1]);
    return Verdict::kDone;
  }
  const Answer answer = run(job_from(words));
  if (answer.verdict == Verdict::kDone) write_whole_file(words[1], answer.output);
  return answer.verdict;
}

}  // namespace
}  // namespace warpsim::opencl

int main(int argc, char** argv) {
  using warpsim::opencl::Verdict;
  std::signal(SIGCHLD, SIG_DFL);  // if the caller ignores it, ssh's status would be lost
  try {
    return static_cast<int>(warpsim::opencl::obey({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    std::cerr << "nvopencl_wrapper: " << error.what() << '\n';
    return static_cast<int>(Verdict::kBadUsage);
  }
}
