#include "ptx/textures.h"

#include <algorithm>
#include <span>

#include "base/error.h"

namespace warpsim::ptx {
namespace {

using Kind = Operand::Kind;

Operand padded(const Operand& operand) {
  Operand vector =
      operand.kind == Kind::kVector ? operand : Operand{.kind = Kind::kVector, .items = {operand}};
  if (vector.items.size() < 4) vector.items.resize(4);
  return vector;
}

// What follows the brackets of a fetch.
void append_options(std::string_view opcode, std::span<const Operand> rest,
                    std::vector<Operand>& flat) {
  const auto has = [opcode](std::string_view word) { return opcode.find(word) != opcode.npos; };
  for (int needed = has(".grad")    ? 2
                    : has(".level") ? 1
                                    : 0;
       needed != 0 && !rest.empty(); --needed) {
    flat.push_back(has(".grad") ? padded(rest[0]) : rest[0]);
    rest = rest.subspan(1);
  }
  const bool has_offsets = !rest.empty() && rest[0].kind == Kind::kVector;
  flat.push_back(padded(has_offsets ? rest[0] : Operand{}));
  flat.insert(flat.end(), rest.begin() + (has_offsets ? 1 : 0), rest.end());
}

}  // namespace

void flatten_texture_operands(Instruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  const std::string_view stem = opcode.substr(0, opcode.find('.'));
  const bool is_fetch = stem == "tex" || stem == "tld4";
  const bool is_query = stem == "txq" || stem == "suq";
  if (!is_fetch && !is_query && stem != "suld" && stem != "sust" && stem != "sured") return;

  std::vector<Operand>& operands = instruction.operands;
  const auto brackets = std::ranges::find(operands, Kind::kAddress, &Operand::kind);
  if (brackets == operands.end()) return;
  const std::vector<Operand>& items = brackets->items;
  if (items.size() != (is_query ? 1 : 2) && (!is_fetch || items.size() != 3)) return;

  std::vector<Operand> flat(operands.begin(), brackets);
  flat.push_back(items[0]);
  if (is_fetch) flat.push_back(items[items.size() - 2]);
  if (!is_query) std::ranges::move(padded(items.back()).items, std::back_inserter(flat));
  if (is_fetch) {
    append_options(opcode, {brackets + 1, operands.end()}, flat);
  } else {
    flat.insert(flat.end(), brackets + 1, operands.end());
  }
  operands = std::move(flat);
}

Operand sampler_field(std::string_view field, std::string_view word) {
  static constexpr std::pair<std::string_view, u64> kValues[] = {
      {"nearest", 0},   {"linear", 1},        {"wrap", 0},           {"mirror", 1},
      {"clamp_ogl", 2}, {"clamp_to_edge", 3}, {"clamp_to_border", 4}};
  for (const auto& [name, value] : kValues) {
    if (name == word) return {.kind = Kind::kUnsigned, .name = field, .bits = value};
  }
  fail(Status::kInvalidPtx, "'{}' is not a value of '{}'", word, field);
}

}  // namespace warpsim::ptx
