// Finds NVIDIA's OpenCL platform and builds on it. Under warpsim the loader is warpsim's own, so
// this opens the installed drivers itself. It declares the little of OpenCL that it uses, because a
// GPU machine need not have the headers.
#include <dlfcn.h>
#include <fcntl.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <sstream>

#include "job.h"
#include "sources.h"

namespace warpsim::opencl {
namespace {

namespace fs = std::filesystem;
using Handle = void*;
using Count = std::uint32_t;

constexpr int kInvalidValue = -30;
constexpr int kInvalidBuildOptions = -43;
constexpr std::uint64_t kGpu = 4;

enum Query : std::uint16_t {
  kPlatformName = 0x0902,
  kPlatformVendor = 0x0903,
  kDeviceName = 0x102B,
  kDriverVersion = 0x102D,
  kBinarySizes = 0x1165,
  kBinaries = 0x1166,
  kKernelNames = 0x1168,
  kBuildLog = 0x1183,
  kArgumentCount = 0x1191,
  kAttributes = 0x1195,
  kArgumentAddress = 0x1196,
  kArgumentAccess = 0x1197,
  kArgumentType = 0x1198,
  kArgumentQualifiers = 0x1199,
  kArgumentName = 0x119A,
};

struct Entry {
  const char* name;
  int slot;  // in a driver's dispatch table
};
constexpr Entry kGetPlatformInfo{"clGetPlatformInfo", 1};
constexpr Entry kGetDeviceIds{"clGetDeviceIDs", 2};
constexpr Entry kGetDeviceInfo{"clGetDeviceInfo", 3};
constexpr Entry kCreateContext{"clCreateContext", 4};
constexpr Entry kCreateProgram{"clCreateProgramWithSource", 26};
constexpr Entry kBuildProgram{"clBuildProgram", 30};
constexpr Entry kGetProgramInfo{"clGetProgramInfo", 32};
constexpr Entry kGetBuildInfo{"clGetProgramBuildInfo", 33};
constexpr Entry kCreateKernel{"clCreateKernel", 34};
constexpr Entry kGetKernelInfo{"clGetKernelInfo", 39};
constexpr Entry kGetArgumentInfo{"clGetKernelArgInfo", 101};

struct Platform {
  Handle id = nullptr;
  void* loader = nullptr;  // null if it came straight from its driver

  // Gives `missing` if the platform lacks the function.
  template <class Result, class... Arguments>
  Result call(Result missing, Entry entry, Arguments... arguments) const {
    void* const function =
        loader != nullptr ? dlsym(loader, entry.name) : (*static_cast<void***>(id))[entry.slot];
    if (function == nullptr) return missing;
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

  template <class... Subject>
  std::string text(Entry entry, Query query, Subject... subject) const {
    std::size_t size = 0;
    if (call(-1, entry, subject..., Count{query}, size, nullptr, &size) != 0) return "";
    std::string text(size + 1, '\0');
    call(-1, entry, subject..., Count{query}, size, text.data(), nullptr);
    return text.substr(0, text.find('\0'));
  }

  template <class Number, class... Subject>
  Number number(Entry entry, Query query, Subject... subject) const {
    Number value = 0;
    call(-1, entry, subject..., Count{query}, sizeof value, &value, nullptr);
    return value;
  }
};

std::vector<std::string> parts_of(const std::string& list, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(list);
  for (std::string part; std::getline(stream, part, separator);) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

// `place` is a folder of .icd files, one such file, or a library.
void add_drivers(const fs::path& place, std::vector<std::string>& libraries) {
  std::error_code no_folder;
  const fs::directory_iterator folder(place, no_folder);
  if (!no_folder) {
    for (const fs::path& file : std::set<fs::path>(begin(folder), end(folder))) {
      if (file.extension() == ".icd") add_drivers(file, libraries);
    }
  } else if (place.extension() == ".icd") {
    const std::string text = read_whole_file(place).value_or("");
    libraries.push_back(text.substr(0, text.find_last_not_of(" \t\r\n") + 1));
  } else {
    libraries.push_back(place);
  }
}

std::vector<std::string> driver_libraries() {
  std::vector<std::string> libraries;
  for (const char* variable :
       {"OCL_ICD_FILENAMES", "OCL_ICD_VENDORS", "WARPSIM_HOST_ICD_VENDORS", "OPENCL_VENDOR_PATH"}) {
    const char* const places = std::getenv(variable);
    for (const std::string& place : parts_of(places != nullptr ? places : "", ':'))
      add_drivers(place, libraries);
  }
  add_drivers("/etc/OpenCL/vendors", libraries);
  libraries.insert(libraries.end(), {"libnvidia-opencl.so.1", "libOpenCL.so.1"});
  return libraries;
}

std::vector<Platform> platforms_of(const std::string& path) {
  using Find = void* (*)(const char*);
  using List = int (*)(Count, Handle*, Count*);
  void* const library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return {};
  const auto find = reinterpret_cast<Find>(dlsym(library, "clGetExtensionFunctionAddress"));
  void* const of_driver = find != nullptr ? find("clIcdGetPlatformIDsKHR") : nullptr;
  const auto list =
      reinterpret_cast<List>(of_driver != nullptr ? of_driver : dlsym(library, "clGetPlatformIDs"));
  Count count = 0;
  if (list == nullptr || list(0, nullptr, &count) != 0) return {};
  std::vector<Handle> ids(count);
  if (list(count, ids.data(), nullptr) != 0) return {};
  std::vector<Platform> platforms(count, {nullptr, of_driver != nullptr ? nullptr : library});
  for (Count i = 0; i < count; ++i) platforms[i].id = ids[i];
  return platforms;
}

std::string notes_on_kernels(const Platform& cl, Handle program) {
  std::ostringstream notes;
  for (const std::string& name : parts_of(cl.text(kGetProgramInfo, kKernelNames, program), ';')) {
    int error = 0;
    Handle kernel = cl.call(Handle{}, kCreateKernel, program, name.c_str(), &error);
    if (kernel == nullptr) continue;
    notes << kKernelNote << name << ' ' << cl.text(kGetKernelInfo, kAttributes, kernel) << '\n';
    const auto count = cl.number<Count>(kGetKernelInfo, kArgumentCount, kernel);
    for (Count i = 0; i < count; ++i) {
      notes << kArgumentNote << cl.number<Count>(kGetArgumentInfo, kArgumentAddress, kernel, i)
            << ' ' << cl.number<Count>(kGetArgumentInfo, kArgumentAccess, kernel, i) << ' '
            << cl.number<std::uint64_t>(kGetArgumentInfo, kArgumentQualifiers, kernel, i) << ' '
            << cl.text(kGetArgumentInfo, kArgumentName, kernel, i) << ' '
            << cl.text(kGetArgumentInfo, kArgumentType, kernel, i) << '\n';
    }
  }
  return notes.str();
}

// NVIDIA's compiler refuses a folder with a space in its name, so each gets another name.
std::string with_plain_folders(const std::string& options) {
  std::string plain;
  bool is_folder = false;
  for (const std::string& word : option_words(options)) {
    if (!is_folder && word.rfind("-I", 0) != 0) plain += quoted_option(word) + ' ';
    is_folder = !is_folder && word == "-I";
  }
  for (const std::string& folder : include_folders(options)) {
    const int opened = open(folder.c_str(), O_RDONLY | O_DIRECTORY);
    if (opened >= 0) plain += "-I /proc/self/fd/" + std::to_string(opened) + ' ';
  }
  return plain;
}

// The process ends after one build, so nothing is released.
Answer build(const Platform& cl, Handle device, const Job& job) {
  const std::string compiler = "NVIDIA driver " + cl.text(kGetDeviceInfo, kDriverVersion, device) +
                               " for " + cl.text(kGetDeviceInfo, kDeviceName, device);
  if (job.only_identifies) return {Verdict::kDone, compiler + '\n', ""};

  int error = 0;
  const std::intptr_t properties[] = {0x1084, reinterpret_cast<std::intptr_t>(cl.id), 0};
  Handle context =
      cl.call(Handle{}, kCreateContext, properties, Count{1}, &device, nullptr, nullptr, &error);
  const char* source = job.source.c_str();
  Handle program = context == nullptr ? nullptr
                                      : cl.call(Handle{}, kCreateProgram, context, Count{1},
                                                &source, nullptr, &error);
  if (program == nullptr) {
    return {Verdict::kNoPlatform, "",
            "nvopencl_wrapper: NVIDIA's GPU cannot be used: OpenCL error " + std::to_string(error) +
                '\n'};
  }
  const std::string options = job.options + " -cl-kernel-arg-info";
  const auto build_with = [&](const std::string& words) {
    return cl.call(-1, kBuildProgram, program, Count{1}, &device, words.c_str(), nullptr, nullptr);
  };
  error = build_with(options);
  if (error == kInvalidValue) error = build_with(with_plain_folders(options));
  std::string log = cl.text(kGetBuildInfo, kBuildLog, program, device);
  log.erase(log.find_last_not_of(" \n") + 1);
  if (log.empty() && error != 0)
    log = "NVIDIA's compiler gave OpenCL error " + std::to_string(error);
  if (!log.empty()) log += '\n';
  const bool has_bad_options =
      error == kInvalidBuildOptions || log.rfind("Error in processing command line", 0) == 0;
  if (error != 0) return {has_bad_options ? Verdict::kBadOptions : Verdict::kBuildFailed, "", log};

  std::string ptx(cl.number<std::size_t>(kGetProgramInfo, kBinarySizes, program), '\0');
  char* binary = ptx.data();
  cl.call(-1, kGetProgramInfo, program, Count{kBinaries}, sizeof binary, &binary, nullptr);
  ptx = without_metadata(ptx.substr(0, ptx.find('\0')));
  if (ptx.find(".version") == std::string::npos)
    return {Verdict::kBuildFailed, "", log + "nvopencl_wrapper: the program's binary is not PTX\n"};
  ptx += '\n' + (kCompilerNote + compiler) + '\n' + notes_on_kernels(cl, program);
  return {Verdict::kDone, ptx, log};
}

}  // namespace

Answer run_here(const Job& job) {
  // NVIDIA's own cache does not notice that an included file has changed.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  std::set<std::string> others;
  for (const std::string& library : driver_libraries()) {
    for (const Platform& cl : platforms_of(library)) {
      const std::string name = cl.text(kGetPlatformInfo, kPlatformName, cl.id);
      const std::string whole = name + ' ' + cl.text(kGetPlatformInfo, kPlatformVendor, cl.id);
      Handle device = nullptr;
      if (whole.find("NVIDIA") != whole.npos && whole.find("warpsim") == whole.npos &&
          cl.call(-1, kGetDeviceIds, cl.id, kGpu, Count{1}, &device, nullptr) == 0) {
        return build(cl, device, job);
      }
      others.insert(name);
    }
  }
  std::string log = "nvopencl_wrapper: there is no NVIDIA OpenCL platform with a GPU";
  for (const std::string& name : others) log += (name == *others.begin() ? ", only " : ", ") + name;
  return {Verdict::kNoPlatform, "",
          log +
              ". Install NVIDIA's OpenCL driver, or set OPENCL_REMOTE_GPU_HOST to a machine that "
              "has it.\n"};
}

}  // namespace warpsim::opencl
