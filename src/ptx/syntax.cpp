#include "ptx/syntax.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace warpsim::ptx {

u64 Variable::bytes() const {
  u64 total = u64{scalar_bytes} * vector_width;
  for (const u64 extent : dimensions) total *= extent;
  return total;
}

u32 Variable::alignment() const {
  return std::max({stated_alignment, scalar_bytes * vector_width, 1U});
}

const Function* Module::find_kernel(std::string_view symbol) const {
  const auto found = std::ranges::find_if(functions, [symbol](const Function& function) {
    return function.is_kernel && function.has_body && function.name == symbol;
  });
  return found == functions.end() ? nullptr : &*found;
}

u32 Module::architecture() const {
  const std::string_view number = target.substr(target.find('_') + 1);
  return parse_number<u32>(number.substr(0, number.find_first_not_of("0123456789"))).value_or(0);
}

std::string Module::place(u32 line) const { return fmt::format("{}:{}", name, line); }

bool is_system_header(std::string_view path) {
  return std::ranges::any_of(
      std::array{"/usr/include/", "-linux/include/", "/../include/", "/include/cccl/", "/nvidia/"},
      [path](const char* sign) { return path.find(sign) != std::string_view::npos; });
}

std::string_view space_name(Space space) {
  static constexpr std::string_view kNames[] = {"reg",   "sreg",  "const",  "global",
                                                "local", "param", "shared", "tex"};
  return kNames[static_cast<std::size_t>(space)];
}

std::optional<u32> type_bytes(std::string_view type) {
  static constexpr std::pair<std::string_view, u32> kTypes[] = {
      {"b32", 4},    {"b64", 8},   {"f32", 4},    {"f64", 8},     {"u32", 4},       {"u64", 8},
      {"pred", 0},   {"b8", 1},    {"u8", 1},     {"s8", 1},      {"b16", 2},       {"u16", 2},
      {"s16", 2},    {"s32", 4},   {"s64", 8},    {"f16", 2},     {"bf16", 2},      {"f16x2", 4},
      {"bf16x2", 4}, {"b128", 16}, {"texref", 8}, {"surfref", 8}, {"samplerref", 8}};
  for (const auto& [name, bytes] : kTypes) {
    if (name == type) return bytes;
  }
  return std::nullopt;
}

}  // namespace warpsim::ptx
