#include "ptx/resources.h"

#include <fmt/format.h>

#include <algorithm>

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
constexpr u8 kStackSize = 0x12;

// 30 for ("Used 30 registers", " registers").
std::optional<u32> number_before(std::string_view text, std::string_view words) {
  const std::size_t end = text.find(words);
  if (end == std::string_view::npos) return std::nullopt;
  text = text.substr(0, end);
  return parse_number<u32>(text.substr(text.find_last_not_of("0123456789") + 1));
}

// Nothing if there is no ptxas.
const std::optional<ProgramResult>& ptxas_version() {
  // Never destroyed: static destructors may still launch kernels.
  static const auto* const kVersion = new std::optional(run_program({"ptxas", "--version"}, ""));
  return *kVersion;
}

// What it prints, also if it fails. There must be a ptxas.
std::string ptxas_report(const Module& module, u32 architecture, std::string_view kernel,
                         const AssemblerOptions& options, std::string_view text) {
  std::vector<std::string> command{
      "ptxas",
      "--verbose",
      fmt::format("--gpu-name=sm_{}{}", architecture, module.is_specific() ? "a" : ""),
      fmt::format("--entry={}", kernel),
      "--output-file=/dev/null",
      "/dev/stdin"};
  if (module.is_linked) command.emplace_back("--compile-only");
  if (options.most_registers != 0)
    command.push_back(fmt::format("--maxrregcount={}", options.most_registers));
  if (!options.fuses) command.emplace_back("--fmad=false");
  if (!options.optimises) command.emplace_back("--opt-level=0");

  const DiskCache cache("ptxas");
  const std::string key = fmt::format(
      "{}\n{}\n{}", ptxas_version().value_or(ProgramResult{}).output, joined(command, " "), text);
  if (std::optional<std::string> known = cache.find(key)) return *known;
  const std::optional<ProgramResult> result = run_program(command, text);
  if (result && result->succeeded) cache.store(key, result->output);
  return result ? result->output : "";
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
  const ElfFile elf(cubin);
  std::map<std::string, Resources> all;
  for (std::string_view rest = elf.section(".nv.info").bytes; !rest.empty();) {
    const auto attribute = take<Attribute>(rest);
    if (attribute.format != kFormatWithData) continue;
    std::string_view data = take_bytes(rest, attribute.value);
    if (attribute.name != kRegisterCount && attribute.name != kStackSize) continue;
    const u32 symbol = take<u32>(data);
    const s32 amount = take<s32>(data);  // a stack of unknown depth is -1
    if (symbol >= elf.symbols().size() || amount < 0) continue;
    Resources& resources = all[elf.symbols()[symbol]];
    (attribute.name == kRegisterCount ? resources.registers : resources.local_bytes) = amount;
  }
  return all;
}

std::optional<Resources> resources_from_ptxas(const Module& module, const Function& kernel,
                                              u32 architecture) {
  if (!ptxas_version()) return std::nullopt;
  const std::string report =
      ptxas_report(module, architecture, kernel.name, kernel.options, text_for(module, kernel));
  const std::optional<u32> registers = number_before(report, " registers");
  if (!registers) return std::nullopt;
  return Resources{*registers, number_before(report, " bytes stack frame").value_or(0)};
}

// It checks all of the text, and compiles only the empty kernel that is added here.
void check_with_ptxas(const Module& module, u32 architecture) {
  constexpr std::string_view kLine = "/dev/stdin, line ";
  if (!ptxas_version()) return;
  for (const std::string_view part : modules_in(*module.text)) {
    const std::string report = ptxas_report(module, architecture, "$empty", {},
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
