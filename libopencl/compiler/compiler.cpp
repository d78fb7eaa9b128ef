// Chooses the compiler, and keeps what it made.
#include "compiler/compiler.h"

#include <fmt/format.h>

#include <cstring>
#include <mutex>

#include "base/disk_cache.h"
#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "compiler/clang.h"
#include "compiler/workshop.h"
#include "wrapper/job.h"
#include "wrapper/sources.h"

namespace warpsim::opencl {
namespace {

using enum Product::Status;

constexpr std::string_view kOrClang =
    "To compile without NVIDIA's compiler, set WARPSIM_OPENCL_COMPILER=clang.";

std::string wrapper_path() { return installation_root() / "bin/nvopencl_wrapper"; }

// NVIDIA's compiler's name, or else why there is none.
struct Finding {
  std::string name;
  std::string obstacle;
};

Finding find_nvidia() {
  static std::mutex mutex;
  static auto* const by_host = new std::map<std::string, Finding>;
  const std::scoped_lock lock(mutex);
  const std::string host = setting("OPENCL_REMOTE_GPU_HOST");
  if (const auto known = by_host->find(host); known != by_host->end()) return known->second;
  const std::optional<ProgramResult> result = run_program({wrapper_path(), "--identify"}, "");
  if (!result) return {"", fmt::format("cannot start {}.\n", wrapper_path())};
  const std::size_t start = result->output.find(kCompilerNote);
  if (start != std::string::npos)
    return (*by_host)[host] = {split(result->output.substr(start), '\n')[0], ""};
  // A host may come back.
  if (!host.empty()) return {"", result->output};
  return (*by_host)[host] = {"", result->output};
}

Product build_with_nvidia(const Source& source) {
  const Workshop workshop;
  const std::optional<ProgramResult> result =
      run_program({wrapper_path(), "-", workshop.path("out.ptx"), source.options}, source.text);
  if (!result) return Product::of_missing_tool("cannot start " + wrapper_path());
  if (std::optional<std::string> ptx = workshop.take("out.ptx"))
    return {kDone, result->output, std::move(*ptx)};
  const auto ended_as = [&](Verdict verdict) {
    return result->exit_status == static_cast<int>(verdict);
  };
  if (ended_as(Verdict::kBadOptions)) return {kBadOptions, result->output};
  if (ended_as(Verdict::kBuildFailed)) return {kFailed, result->output};
  if (result->exit_status < 0) return {kFailed, result->output + "NVIDIA's compiler crashed.\n"};
  return Product::of_missing_tool(result->output + std::string(kOrClang));
}

// `compiler` says all about the tool that its output depends on.
Product through_cache(const Source& source, const std::string& compiler,
                      Product (*build)(const Source&)) {
  const Includes includes = find_includes(source.text, source.options);
  if (!includes.is_complete) return build(source);
  std::string key;
  const auto add = [&key](std::string_view part) {
    key += fmt::format("{} {}", part.size(), part);
  };
  for (const std::string& part : {compiler, source.options, source.text}) add(part);
  for (const auto& [path, text] : includes.files) {
    add(path);
    add(text);
  }
  // The working folder decides which of several files of one name is meant.
  if (includes.files.size() > 1) add(std::filesystem::current_path().native());

  const DiskCache cache("opencl");
  if (const std::optional<std::string> entry = cache.find(key)) {
    if (const std::size_t end = entry->rfind('\0'); end != std::string::npos)
      return {kDone, entry->substr(0, end), entry->substr(end + 1)};
  }
  Product product = build(source);
  // A file that changed meanwhile would leave a wrong entry.
  if (product.status == kDone && find_includes(source.text, source.options).files == includes.files)
    cache.store(key, product.log + '\0' + product.binary);
  return product;
}

Product choose_and_build(const Source& source) {
  const std::string choice = lowercase(setting("WARPSIM_OPENCL_COMPILER"));
  if (!choice.empty() && choice != "auto" && choice != "nvidia" && choice != "clang") {
    return Product::of_missing_tool(
        fmt::format("WARPSIM_OPENCL_COMPILER is '{}', but must be auto, nvidia or clang", choice));
  }
  if (choice != "clang") {
    const Finding nvidia = find_nvidia();
    if (!nvidia.name.empty()) return through_cache(source, nvidia.name, build_with_nvidia);
    if (choice == "nvidia" || !setting("OPENCL_REMOTE_GPU_HOST").empty())
      return Product::of_missing_tool(nvidia.obstacle + std::string(kOrClang));
  }
  return through_cache(source, fmt::format("{} sm_{}", clang::fingerprint(), source.architecture),
                       clang::build);
}

template <class Work>
Product guarded(Work work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    return Product::of_missing_tool(error.what());
  }
}

}  // namespace

Product Product::of_missing_tool(const std::string& message) {
  log::error_once(message);
  return {kFailed, message + '\n'};
}

Product build_executable(const Source& source) {
  return guarded([&] { return choose_and_build(source); });
}

Product compile_object(const Source& source) {
  return guarded([&] { return clang::compile(source); });
}

Product link_objects(const std::vector<std::string>& objects, const std::string& options,
                     u32 architecture) {
  return guarded([&] { return clang::link(objects, options, architecture); });
}

Workshop::Workshop() {
  const std::string base = setting("TMPDIR").empty() ? "/tmp" : setting("TMPDIR");
  folder_ = std::filesystem::absolute(base) / "warpsim-opencl-XXXXXX";
  if (mkdtemp(folder_.data()) == nullptr) {
    throw std::runtime_error(fmt::format("cannot make a folder in {}: {}. Set TMPDIR to another.",
                                         base, std::strerror(errno)));
  }
}

Workshop::~Workshop() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Workshop::path(std::string_view name) const {
  return fmt::format("{}/{}", folder_, name);
}

std::string Workshop::write(std::string_view name, std::string_view bytes) const {
  write_whole_file(path(name), bytes);
  return path(name);
}

std::optional<std::string> Workshop::take(std::string_view name) const {
  std::optional<std::string> bytes = read_whole_file(path(name));
  std::filesystem::remove(path(name));
  return bytes;
}

std::string setting(const char* variable) {
  const char* const value = std::getenv(variable);
  return trimmed(value != nullptr ? value : "");
}

}  // namespace warpsim::opencl
