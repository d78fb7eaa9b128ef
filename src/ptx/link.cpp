#include "ptx/link.h"

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace warpsim::ptx {
namespace {

// Of all that share a name, the strongest stands for the rest.
enum class Strength : u8 { kDeclaration, kWeak, kCommon, kStrong };

bool is_definition(const Function& function) { return function.has_body; }
bool is_definition(const Variable& variable) { return variable.linkage != Linkage::kExtern; }

u64 size_of(const Function& /*function*/) { return 0; }
u64 size_of(const Variable& variable) { return variable.bytes(); }

template <class Item>
std::pair<Strength, u64> rank(const Item& item) {
  if (!is_definition(item)) return {Strength::kDeclaration, 0};
  if (item.linkage == Linkage::kWeak) return {Strength::kWeak, 0};
  if (item.linkage == Linkage::kCommon) return {Strength::kCommon, size_of(item)};
  return {Strength::kStrong, 0};
}

// The functions or the variables of all parts, as one list.
template <class Item>
struct Merged {
  Merged(std::vector<Module>& parts, std::vector<Item> Module::*list, const std::string& name) {
    for (Module& part : parts) indices.emplace_back((part.*list).size());
    // Shared names come first, so that a search by name finds them before a private namesake.
    for (const bool shared : {true, false}) {
      for (u32 part = 0; part < parts.size(); ++part) {
        for (u32 i = 0; i < indices[part].size(); ++i) {
          Item& item = (parts[part].*list)[i];
          if ((item.linkage != Linkage::kInternal) != shared) continue;
          indices[part][i] = shared ? add_shared({&item, part}, name) : add({&item, part});
        }
      }
    }
  }

  struct Chosen {
    Item* item;
    u32 part;
  };
  std::vector<Chosen> chosen;
  std::vector<std::vector<u32>> indices;  // into `chosen`, by part and by the index there

 private:
  u32 add(Chosen next) {
    chosen.push_back(next);
    return chosen.size() - 1;
  }

  u32 add_shared(Chosen next, const std::string& name) {
    const auto [known, is_new] = by_name_.emplace(next.item->name, chosen.size());
    if (is_new) return add(next);
    Chosen& best = chosen[known->second];
    if (std::min(rank(*best.item), rank(*next.item)).first == Strength::kStrong) {
      fail(Status::kInvalidPtx, "{}: modules {} and {} both define '{}'", name, best.part + 1,
           next.part + 1, demangled(std::string(next.item->name)));
    }
    if (rank(*next.item) > rank(*best.item)) best = next;
    return known->second;
  }

  std::unordered_map<std::string_view, u32> by_name_;
};

// Makes what comes from one part refer to the whole: its text, its lists and its files.
struct Relocation {
  std::string_view from;
  const char* to;
  const std::vector<u32>& functions;
  const std::vector<u32>& variables;
  std::map<u32, u32> files{};
  u32 lines_before = 0;  // in the whole text

  [[nodiscard]] std::string_view moved(std::string_view word) const {
    const std::less<> before;
    if (before(word.data(), from.data()) || !before(word.data(), from.end())) return word;
    return {to + (word.data() - from.data()), word.size()};
  }

  void apply(Operand& operand) const {
    operand.name = moved(operand.name);
    Symbol& symbol = operand.symbol;
    if (symbol.kind == Symbol::Kind::kFunction) symbol.index = functions[symbol.index];
    if (symbol.kind == Symbol::Kind::kModuleVariable) symbol.index = variables[symbol.index];
    for (Operand& item : operand.items) apply(item);
  }

  void apply(Variable& variable) const {
    variable.name = moved(variable.name);
    variable.type = moved(variable.type);
    if (variable.initialiser) apply(*variable.initialiser);
  }

  void apply(Function& function) const {
    function.name = moved(function.name);
    function.text = moved(function.text);
    for (Variable& variable : function.variables) apply(variable);
    for (auto& [name, values] : std::exchange(function.directives, {}))
      function.directives[moved(name)] = std::move(values);
    for (Label& label : function.labels) {
      label.name = moved(label.name);
      for (Operand& target : label.targets) apply(target);
    }
    for (Instruction& instruction : function.code) {
      if (instruction.guard) apply(*instruction.guard);
      for (Operand& operand : instruction.operands) apply(operand);
      instruction.line += lines_before;
      const auto file = files.find(instruction.source.file);
      instruction.source.file = file == files.end() ? 0 : file->second;
    }
  }
};

}  // namespace

std::vector<std::string_view> modules_in(std::string_view text) {
  std::vector<std::string_view> modules;
  for (std::size_t end = 0; (end = text.find(kModuleSeparator)) != std::string_view::npos;) {
    modules.push_back(text.substr(0, end));
    text.remove_prefix(end + kModuleSeparator.size());
  }
  modules.push_back(text);
  return modules;
}

void link(std::vector<Module> parts, Module& whole) {
  const Merged functions(parts, &Module::functions, whole.name);
  const Merged variables(parts, &Module::variables, whole.name);
  const std::vector<std::string_view> places = modules_in(*whole.text);
  std::vector<Relocation> relocations;
  whole.address_bits = parts[0].address_bits;
  whole.is_linked = true;
  for (u32 i = 0; i < parts.size(); ++i) {
    Module& part = parts[i];
    whole.numbered_names.splice(whole.numbered_names.end(), part.numbered_names);
    const char* start = std::to_address(places[i].begin());
    relocations.push_back({*part.text, start, functions.indices[i], variables.indices[i]});
    Relocation& relocation = relocations.back();
    relocation.lines_before = std::count(whole.text->data(), start, '\n');
    for (const auto& [index, name] : part.files) {
      relocation.files[index] = whole.files.size() + 1;
      whole.files[relocation.files[index]] = relocation.moved(name);
    }
    if (std::pair(part.architecture(), part.target) > std::pair(whole.architecture(), whole.target))
      whole.target = relocation.moved(part.target);
    whole.version = std::max(whole.version, part.version);
    whole.address_bits = std::min(whole.address_bits, part.address_bits);
    whole.is_debug |= part.is_debug;
  }
  for (const auto& [function, part] : functions.chosen)
    relocations[part].apply(whole.functions.emplace_back(std::move(*function)));
  for (const auto& [variable, part] : variables.chosen)
    relocations[part].apply(whole.variables.emplace_back(std::move(*variable)));
}

}  // namespace warpsim::ptx
