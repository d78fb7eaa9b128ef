#include "ptx/resources.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/disk_cache.h"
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

std::optional<std::string> ptxas_report(const ProgramResult& version,
                                        const std::vector<std::string>& command,
                                        std::string_view text) {
  const DiskCache cache("ptxas");
  const std::string key = fmt::format("{}\n{}\n{}", version.output, joined(command, " "), text);
  if (std::optional<std::string> known = cache.find(key)) return known;
  const std::optional<ProgramResult> result = run_program(command, text);
  if (!result || !result->succeeded) return std::nullopt;
  cache.store(key, result->output);
  return result->output;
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
  const std::optional<ProgramResult>& version = ptxas_version();
  if (!version) return std::nullopt;
  const std::string_view suffix = module.target.ends_with('a') ? "a" : "";
  std::vector<std::string> command{"ptxas",
                                   "--verbose",
                                   fmt::format("--gpu-name=sm_{}{}", architecture, suffix),
                                   fmt::format("--entry={}", kernel.name),
                                   "--output-file=/dev/null",
                                   "/dev/stdin"};
  const std::vector<std::string_view> parts = modules_in(*module.text);
  if (parts.size() > 1) command.emplace_back("--compile-only");
  const auto own = std::ranges::find_if(
      parts, [&kernel](std::string_view part) { return kernel.name.data() < part.end(); });
  const std::optional<std::string> report = ptxas_report(*version, command, *own);
  if (!report) return std::nullopt;
  const std::optional<u32> registers = number_before(*report, " registers");
  if (!registers) return std::nullopt;
  return Resources{*registers, number_before(*report, " bytes stack frame").value_or(0)};
}

}  // namespace warpsim::ptx
