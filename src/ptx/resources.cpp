#include "ptx/resources.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <sstream>

#include "base/disk_cache.h"
#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "ptx/elf.h"
#include "ptx/link.h"

namespace warpsim::ptx {
namespace {

// A record of a cubin's .nv.info section.
struct Attribute {
  u8 format;
  u8 name;
  u16 value;
};
constexpr u8 kFormatWithData = 4;
constexpr u8 kRegisterCount = 0x2f;
constexpr u8 kFrameSize = 0x11;
constexpr u8 kStackSize = 0x12;  // with what the function calls; only a linked cubin has it

// `stack` names the attribute that gives the local bytes.
std::map<std::string, Resources> read_resources(std::string_view cubin, u8 stack) {
  const ElfFile elf(cubin);
  std::map<std::string, Resources> all;
  for (std::string_view rest = elf.section(".nv.info").bytes; !rest.empty();) {
    const auto attribute = take<Attribute>(rest);
    if (attribute.format != kFormatWithData) continue;
    std::string_view data = take_bytes(rest, attribute.value);
    if (attribute.name != kRegisterCount && attribute.name != stack) continue;
    const u32 symbol = take<u32>(data);
    const s32 amount = take<s32>(data);  // a stack of unknown depth is -1
    if (symbol >= elf.symbols().size() || amount < 0) continue;
    Resources& resources = all[elf.symbols()[symbol]];
    (attribute.name == kRegisterCount ? resources.registers : resources.local_bytes) = amount;
  }
  return all;
}

// Nothing if there is no ptxas.
const std::optional<ProgramResult>& ptxas_version() {
  // Never destroyed: static destructors may still launch kernels.
  static const auto* const kVersion = new std::optional(run_program({"ptxas", "--version"}, ""));
  return *kVersion;
}

// It reads its standard input, and names no output.
std::vector<std::string> ptxas_command(const Module& module, u32 architecture,
                                       std::string_view kernel, const AssemblerOptions& options) {
  std::vector<std::string> command{
      "ptxas", fmt::format("--gpu-name=sm_{}{}", architecture, module.is_specific() ? "a" : ""),
      fmt::format("--entry={}", kernel), "/dev/stdin"};
  if (module.is_linked) command.emplace_back("--compile-only");
  if (options.most_registers != 0)
    command.push_back(fmt::format("--maxrregcount={}", options.most_registers));
  if (!options.fuses) command.emplace_back("--fmad=false");
  if (!options.optimises) command.emplace_back("--opt-level=0");
  return command;
}

std::string cache_key(const std::vector<std::string>& command, std::string_view text) {
  return fmt::format("{}\n{}\n{}", ptxas_version().value_or(ProgramResult{}).output,
                     joined(command, " "), text);
}

// Empty if ptxas fails.
std::string assemble(std::vector<std::string> command, std::string_view text) {
  // A file in memory, which ptxas inherits, since its standard output also takes its warnings.
  const std::unique_ptr<FILE, int (*)(FILE*)> cubin(fdopen(memfd_create("cubin", 0), "r"),
                                                    std::fclose);
  if (!cubin) return "";
  const std::string path = fmt::format("/dev/fd/{}", fileno(cubin.get()));
  command.push_back("--output-file=" + path);
  const std::optional<ProgramResult> result = run_program(command, text);
  return result && result->succeeded ? read_file(path) : "";
}

// What ptxas prints if it refuses the text, and else nothing.
std::string complaints(std::vector<std::string> command, std::string_view text) {
  const DiskCache cache("ptxas");
  const std::string key = cache_key(command, text);
  if (cache.find(key)) return "";
  command.emplace_back("--output-file=/dev/null");
  const std::optional<ProgramResult> result = run_program(command, text);
  if (!result) return "";
  if (!result->succeeded) return result->output;
  cache.store(key, "valid");
  return "";
}

// The kernel's own module without its other kernels, which ptxas would read again for each one.
// Debugging tables name them all.
std::string text_for(const Module& module, const Function& kernel) {
  const std::vector<std::string_view> parts = modules_in(*module.text);
  std::string_view rest = *std::ranges::find_if(
      parts, [&kernel](std::string_view part) { return kernel.text.begin() < part.end(); });
  std::map<const char*, std::size_t> others;
  for (const Function& other : module.functions) {
    if (other.is_kernel && &other != &kernel && !module.is_debug &&
        other.text.begin() >= rest.begin() && other.text.end() <= rest.end())
      others[other.text.data()] = other.text.size();
  }
  std::string text;
  for (const auto& [start, length] : others) {
    text += take_bytes(rest, start - rest.data());
    rest.remove_prefix(length);
  }
  return text.append(rest);
}

}  // namespace

std::map<std::string, Resources> resources_in_cubin(std::string_view cubin) {
  return read_resources(cubin, kStackSize);
}

std::optional<Resources> resources_from_ptxas(const Module& module, const Function& kernel,
                                              u32 architecture) {
  if (!ptxas_version()) return std::nullopt;
  const std::vector<std::string> command =
      ptxas_command(module, architecture, kernel.name, kernel.options);
  const std::string text = text_for(module, kernel);
  const DiskCache cache("ptxas");
  const std::string key = cache_key(command, text);
  // Only the two numbers are kept, since a cubin can take megabytes.
  Resources kept;
  if (std::istringstream(cache.find(key).value_or("")) >> kept.registers >> kept.local_bytes)
    return kept;

  const std::string cubin = assemble(command, text);
  if (!is_cubin(cubin)) return std::nullopt;
  const std::map<std::string, Resources> all = read_resources(cubin, kFrameSize);
  const auto found = all.find(std::string(kernel.name));
  if (found == all.end()) return std::nullopt;
  cache.store(key, fmt::format("{} {}", found->second.registers, found->second.local_bytes));
  return found->second;
}

// It checks all of the text, and compiles only the empty kernel that is added here.
void check_with_ptxas(const Module& module, u32 architecture) {
  constexpr std::string_view kLine = "/dev/stdin, line ";
  if (!ptxas_version()) return;
  for (const std::string_view part : modules_in(*module.text)) {
    const std::string report = complaints(ptxas_command(module, architecture, "$empty", {}),
                                          fmt::format("{}\n.entry $empty {{ ret; }}", part));
    // An older ptxas knows too little to judge.
    if (report.find("Unsupported .") != report.npos) return;
    for (const std::string& line : split(report, '\n')) {
      const std::size_t place = line.find(kLine);
      const std::size_t end = line.find(';', place);
      if (place == line.npos || end == line.npos || line.substr(end).starts_with("; warning"))
        continue;
      fail(Status::kInvalidPtx, "{}:{}: ptxas says:{}", module.name,
           line.substr(place + kLine.size(), end - place - kLine.size()),
           line.substr(line.find(':', end) + 1));
    }
  }
}

}  // namespace warpsim::ptx
