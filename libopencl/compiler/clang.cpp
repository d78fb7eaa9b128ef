// The front end makes IR, from which the kernels' signatures are read. The back end links the
// prelude and libclc into that, optimises it, and writes PTX.
#include "compiler/clang.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/disk_cache.h"
#include "base/system.h"
#include "base/text.h"
#include "compiler/ir.h"
#include "compiler/options.h"
#include "compiler/workshop.h"

namespace warpsim::opencl::clang {
namespace {

namespace fs = std::filesystem;
using enum Product::Status;
using Words = std::vector<std::string>;

constexpr u32 kRevision = 5;  // of the commands below and of ir.cpp; raise it with any change

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

std::string clang_path() {
  const std::string chosen = setting("WARPSIM_CLANG");
  const fs::path name = chosen.empty() ? "clang-19" : chosen;
  for (const std::string& folder :
       name.has_parent_path() ? Words{"."} : split(setting("PATH") + ":/usr/bin", ':')) {
    if (access((folder / name).c_str(), X_OK) == 0) return folder / name;
  }
  throw std::runtime_error(fmt::format(
      "OpenCL C needs a compiler, and {} was not found. Install clang-19 and libclc-19, name clang "
      "in WARPSIM_CLANG, or set OPENCL_REMOTE_GPU_HOST to a machine with an NVIDIA GPU.",
      name.native()));
}

std::string libclc_path() {
  const std::string chosen = setting("WARPSIM_LIBCLC");
  std::string path = chosen.empty() ? "/usr/lib/clc/nvptx64--nvidiacl.bc" : chosen;
  if (access(path.c_str(), R_OK) == 0) return path;
  throw std::runtime_error(
      fmt::format("OpenCL C needs libclc, and {} was not found. Install libclc-19, or name its "
                  "nvptx64--nvidiacl.bc in WARPSIM_LIBCLC.",
                  path));
}

// The newest that clang 19 knows and the GPU can run.
u32 target_for(u32 architecture) {
  for (const u32 known : {90, 89, 87, 86, 80, 75, 72}) {
    if (known <= architecture) return known;
  }
  return 70;
}

Words language_words() {
  std::string enabled =
      "-cl-ext=-all,+cl_clang_storage_class_specifiers,+__opencl_c_fp64,"
      "+__opencl_c_int64,+__opencl_c_images,+__opencl_c_3d_image_writes";
  Words words{"-xcl",          "-cl-std=CL1.2",       "-D__OPENCL_VERSION__=300",
              "-DFP_FAST_FMA", "-D__IMAGE_SUPPORT__", "-DFP_FAST_FMAF",
              "-fgnu-keywords"};
  for (const std::string& extension : split(kExtensions, ' ')) {
    enabled += ",+" + extension;
    if (extension.starts_with("cl_nv_")) words.push_back("-D" + extension);
  }
  append(words, {"-Xclang", enabled});
  return words;
}

Words linking(const char* how, const std::string& file) {
  return {"-Xclang", how, "-Xclang", file};
}

// libclc names its target in other words than clang does, and no option silences the remark.
std::string without_target_warning(std::string log) {
  const std::size_t start = log.find("warning: Linking two modules of different target triples");
  if (start != log.npos)
    log.erase(start, log.find_first_not_of('\n', log.find('\n', start)) - start);
  return log;
}

// With line information, clang 19 may put one of these labels in the middle of a call. Nothing
// refers to them.
std::string without_debugging_labels(std::string ptx) {
  for (std::size_t at = 0; (at = ptx.find("\n$L__tmp", at)) != ptx.npos;)
    ptx.erase(at, ptx.find('\n', at + 1) - at);
  return ptx;
}

// The runs of clang for one request. After a failure, each further run does nothing.
class Session {
 public:
  explicit Session(u32 architecture) : target_(target_for(architecture)) {}

  std::string front_end(const Source& source, const Options& options) {
    Words words = language_words();
    append(words, {"-O3", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes",
                   "-cl-kernel-arg-info", "-fno-color-diagnostics"});
    if (!source.headers.empty()) append(words, {"-I", place_headers(source.headers)});
    append(words, options.words);
    words.emplace_back("-I.");
    return run(words, source.text);
  }

  std::string merge(const std::vector<std::string>& objects) {
    const Words unchanged{"-xir", "-w", "-emit-llvm", "-Xclang", "-disable-llvm-passes"};
    Words words = unchanged;
    for (std::size_t i = 1; i < objects.size(); ++i) {
      Words to_bitcode = unchanged;
      to_bitcode.emplace_back("-c");
      const std::string file = workshop_.write(std::to_string(i), run(to_bitcode, objects[i]));
      append(words, linking("-mlink-bitcode-file", file));
    }
    words.emplace_back("-S");
    return run(words, objects[0]);
  }

  std::string back_end(const std::string& ir, const Options& options) {
    if (product.status != kDone) return "";
    // As NVIDIA's compiler does, inline nearly everything.
    Words words{"-xir", "-S",     options.optimises ? "-O3" : "-O1",
                "-w",   "-mllvm", "-inline-threshold=2000"};
    // PTX cannot call a kernel.
    for (const std::string& kernel : ir::called_kernels(ir)) {
      append(words, {"-mllvm", "-force-remove-attribute=" + kernel + ":noinline", "-mllvm",
                     "-force-attribute=" + kernel + ":alwaysinline"});
    }
    append(words, linking("-mlink-builtin-bitcode", workshop_.write("prelude.bc", prelude())));
    append(words, linking("-mlink-builtin-bitcode", libclc_path()));
    return without_debugging_labels(run(words, ir::as_whole_program(ir))) + ir::notes(ir);
  }

  Product product;

 private:
  std::string place_headers(const std::map<std::string, std::string>& headers) const {
    // A name may climb with "..", so the folder lies deep enough to hold it.
    std::string folder = "headers";
    for (const auto& [name, text] : headers) {
      for (const fs::path& part : fs::path(name)) folder += part == ".." ? "/in" : "";
    }
    for (const auto& [name, text] : headers)
      (void)workshop_.write(fmt::format("{}/{}", folder, name), text);
    fs::create_directories(workshop_.path(folder));
    return workshop_.path(folder);
  }

  std::string prelude() {
    const DiskCache cache("opencl");
    const std::string key = "prelude " + fingerprint();
    if (std::optional<std::string> known = cache.find(key)) return std::move(*known);
    Words words = language_words();
    append(words, {"-cl-std=CL3.0", "-O2", "-c", "-emit-llvm", "-w", "-march=sm_70", "-Xclang",
                   "-disable-llvm-passes"});
    std::string bitcode = run(words, kPrelude);
    if (product.status == kDone) cache.store(key, bitcode);
    return bitcode;
  }

  std::string run(const Words& words, std::string_view input) {
    if (product.status != kDone) return "";
    Words command{clang_path(),
                  "--target=nvptx64-nvidia-nvcl",
                  fmt::format("-march=sm_{}", target_),
                  "--cuda-feature=+ptx78",
                  "--cuda-path=/nonexistent",  // the result must not depend on a toolkit
                  "-fno-crash-diagnostics",
                  "-Qunused-arguments"};
    append(command, words);
    append(command, {"-", "-o", workshop_.path("out")});
    const std::optional<ProgramResult> result = run_program(command, input);
    if (!result) throw std::runtime_error("cannot start " + command[0]);
    product.log += without_target_warning(result->output);
    std::optional<std::string> output = workshop_.take("out");
    if (result->succeeded && output) return std::move(*output);
    product.status = kFailed;
    if (result->exit_status != 1) product.log += "The compiler, " + command[0] + ", crashed.\n";
    return "";
  }

  const u32 target_;
  const Workshop workshop_;
};

}  // namespace

std::string fingerprint() {
  std::string text = fmt::format("{} {} {}", kRevision, kExtensions, kPrelude);
  for (const std::string& file : {clang_path(), libclc_path()}) {
    text += fmt::format(" {} {} {}", fs::canonical(file).native(), fs::file_size(file),
                        fs::last_write_time(file).time_since_epoch().count());
  }
  return text;
}

Product build(const Source& source) {
  Options options = Options::of_compile(source.options);
  if (!options.problem.empty()) return {kBadOptions, options.problem + '\n'};
  // No other unit can supply the external definition that C99 wants for an inline function.
  options.words.emplace_back("-fgnu89-inline");
  Session session(source.architecture);
  session.product.binary = session.back_end(session.front_end(source, options), options);
  return session.product;
}

Product compile(const Source& source) {
  const Options options = Options::of_compile(source.options);
  if (!options.problem.empty()) return {kBadOptions, options.problem + '\n'};
  Session session(source.architecture);
  session.product.binary = std::string(kObjectLine) + session.front_end(source, options);
  return session.product;
}

Product link(const std::vector<std::string>& objects, const std::string& text, u32 architecture) {
  const Options options = Options::of_link(text);
  if (!options.problem.empty()) return {kBadOptions, options.problem + '\n'};
  Session session(architecture);
  std::vector<std::string> units;
  units.reserve(objects.size());
  for (const std::string& object : objects) units.push_back(ir::with_inline_definitions(object));
  const std::string whole = session.merge(units);
  session.product.binary =
      options.makes_library ? std::string(kLibraryLine) + whole : session.back_end(whole, options);
  return session.product;
}

}  // namespace warpsim::opencl::clang
