// Runs a job on another machine, in one ssh connection. A parcel goes to the host's standard input:
// this program, followed by the job and its included files. No text of the user's is ever part of a
// command line there.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <memory>

#include "job.h"
#include "sources.h"

namespace warpsim::opencl {
namespace {

namespace fs = std::filesystem;

// One line without single quotes or `!`, so that any login shell passes it on.
constexpr const char* kReceiver =
    R"(sh -c 'IFS= read -r base && IFS= read -r own && mkdir -p -- "${base:=${TMPDIR:-/tmp}}" && )"
    R"(d=$(mktemp -d -- "$base/nvopencl.XXXXXX") && cat >"$d/parcel" && chmod -- +x "$d/parcel" )"
    R"(&& "${own:-$d/parcel}" --serve "$d/parcel"; rm -rf -- "$d"')";
// Login scripts may print before and after the answer.
constexpr std::string_view kAnswerEnd = "\nnvopencl_wrapper has answered\n";
constexpr std::size_t kSizeDigits = 20;
constexpr int kSshFailed = 255;

std::string size_field(std::size_t size) {
  const std::string digits = std::to_string(size);
  return std::string(kSizeDigits - digits.size(), '0') + digits;
}

std::string packed(const std::vector<std::string>& fields) {
  std::string bytes;
  for (const std::string& field : fields) bytes += size_field(field.size()) + field;
  return bytes + size_field(bytes.size());
}

// Reads the fields from the end of `bytes`, whatever stands before them.
std::vector<std::string> unpacked(const std::string& bytes) {
  const std::size_t end = bytes.size() - kSizeDigits;
  std::vector<std::string> fields;
  for (std::size_t at = end - std::stoull(bytes.substr(end)); at < end;) {
    fields.push_back(bytes.substr(at + kSizeDigits, std::stoull(bytes.substr(at, kSizeDigits))));
    at += kSizeDigits + fields.back().size();
  }
  return fields;
}

std::string line_from(const char* variable) {
  const char* const value = std::getenv(variable);
  const std::string text = value != nullptr ? value : "";
  if (text.find('\n') != text.npos)
    throw std::runtime_error(std::string(variable) + " must be one line");
  return text + '\n';
}

std::string parcel_of(const Job& job) {
  // The host gets a copy of our folders, so it must search them by relative paths.
  const fs::path here = fs::current_path();
  std::string options;
  for (const std::string& folder : include_folders(job.options)) {
    const fs::path relative = (here / folder).lexically_normal().lexically_relative(here);
    options += "-I " + quoted_option(relative.native()) + ' ';
  }
  std::vector<std::string> fields{job.only_identifies ? "identify" : "build", job.source,
                                  options + job.options, here};
  for (const auto& [path, text] : find_includes(job.source, job.options).files)
    fields.insert(fields.end(), {path, text});
  return line_from("OPENCL_REMOTE_DIRECTORY") + line_from("OPENCL_REMOTE_WRAPPER") +
         read_whole_file("/proc/self/exe").value_or("") + packed(fields);
}

struct Exchange {
  int status;  // -1 if ssh cannot be started
  std::string output;
};

Exchange through_ssh(const std::string& host, const std::string& input) {
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  const File in(std::tmpfile(), std::fclose);
  const File out(std::tmpfile(), std::fclose);
  if (!in || !out) throw std::runtime_error("cannot make a temporary file");
  const auto path_of = [](const File& file) {
    return "/proc/self/fd/" + std::to_string(fileno(file.get()));
  };
  write_whole_file(path_of(in), input);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(in.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(out.get()), STDOUT_FILENO);
  const char* const command[] = {"ssh", "-T",         "-o",      "ConnectTimeout=10",
                                 "--",  host.c_str(), kReceiver, nullptr};
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, "ssh", &actions, nullptr, const_cast<char**>(command), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (error != 0 || waitpid(child, &status, 0) < 0) return {-1, ""};
  return {WEXITSTATUS(status), read_whole_file(path_of(out)).value_or("")};
}

}  // namespace

Answer run_remotely(const Job& job, const std::string& host) {
  const auto [status, output] = through_ssh(host, parcel_of(job));
  if (const std::size_t end = output.rfind(kAnswerEnd); end != output.npos) {
    const std::vector<std::string> fields = unpacked(output.substr(0, end));
    Answer answer{static_cast<Verdict>(std::stoi(fields.at(0))), fields.at(1), fields.at(2)};
    if (answer.verdict == Verdict::kNoPlatform) answer.log = "On " + host + ": " + answer.log;
    return answer;
  }
  const std::string cause =
      status < 0 ? "cannot start ssh. Install an ssh client"
      : status == kSshFailed
          ? "cannot reach " + host + ". Check that ssh logs in there"
          : "the build did not finish on " + host +
                ". If the wrapper cannot start there, build it there and name it in "
                "OPENCL_REMOTE_WRAPPER";
  return {Verdict::kUnreachable, "",
          "nvopencl_wrapper: " + cause + ", or unset OPENCL_REMOTE_GPU_HOST.\n"};
}

void serve(const std::string& parcel) {
  const std::vector<std::string> fields = unpacked(read_whole_file(parcel).value_or(""));
  const std::string root = fs::absolute(parcel).parent_path() / "files";
  for (std::size_t i = 4; i < fields.size(); i += 2)
    write_whole_file(root + fields[i], fields.at(i + 1));
  fs::create_directories(root + fields.at(3));
  fs::current_path(root + fields[3]);
  const Answer answer = run_here({fields[0] == "identify", fields[1], fields[2]});
  std::cout << packed({std::to_string(static_cast<int>(answer.verdict)), answer.output, answer.log})
            << kAnswerEnd;
}

}  // namespace warpsim::opencl
