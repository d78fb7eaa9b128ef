#include "debugger/code/debug_info.h"

#include <dwarf.h>
#include <unistd.h>

namespace warpsim::debugger {
namespace {

std::vector<Lines> lines_of(Dwarf_Die entry) {
  std::vector<Lines> all;
  Dwarf_Addr base = 0;
  Lines lines;
  for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&entry, at, &base, &lines.first, &lines.end)) > 0;)
    all.push_back(lines);
  return all;
}

// Under its whole name, and under each tail of that which no other has.
template <class Entry>
void enter(std::map<std::string, Entry>& all, const std::string& name, const Entry& entry) {
  all.insert_or_assign(name, entry);
  for (std::size_t at = 0; (at = name.find("::", at)) != std::string::npos;)
    all.emplace(name.substr(at += 2), entry);
}

}  // namespace

std::string register_name_of(u64 number) {
  std::string name;
  for (; number != 0; number >>= 8) name.insert(name.begin(), static_cast<char>(number));
  return name;
}

std::string Variable::Location::register_name() const {
  return steps.size() == 1 && steps[0].atom == DW_OP_regx ? register_name_of(steps[0].number) : "";
}

DebugInfo::DebugInfo(std::string_view text, u32 first_line)
    : sections(text, first_line),
      file_(sections.to_elf()),
      dwarf_(dwarf_begin(file_, DWARF_C_READ)) {
  Dwarf_Die root;
  for (Dwarf_CU* unit = nullptr;
       dwarf_ != nullptr &&
       dwarf_get_units(dwarf_, unit, &unit, nullptr, nullptr, &root, nullptr) == 0;)
    index(root, "");
}

DebugInfo::~DebugInfo() {
  dwarf_end(dwarf_);
  if (file_ >= 0) close(file_);
}

void DebugInfo::index(Dwarf_Die parent, const std::string& prefix) {
  for (Dwarf_Die entry : children_of(parent)) {
    const std::string name = prefix + name_of(entry);
    switch (dwarf_tag(&entry)) {
      case DW_TAG_subprogram:
        for (const Lines lines : lines_of(entry))
          functions_.emplace(lines.end, Function{entry, lines});
        break;
      case DW_TAG_variable:
        enter(globals_, name, entry);
        break;
      case DW_TAG_enumerator:
        enter(enumerators_, name, {entry, parent});
        break;
      case DW_TAG_structure_type:
      case DW_TAG_class_type:
      case DW_TAG_union_type:
      case DW_TAG_enumeration_type:
      case DW_TAG_typedef:
        if (dwarf_hasattr(&entry, DW_AT_declaration) == 0) enter(named_types_, name, entry);
        [[fallthrough]];
      case DW_TAG_namespace:
        index(entry, name + "::");
        break;
      default:
        break;
    }
  }
}

Variable DebugInfo::variable_of(Dwarf_Die entry) {
  const std::string name = name_of(entry);
  Variable variable{.name = name.substr(name.find_last_of(':') + 1),
                    .type = &types_.type_in(entry),
                    .is_parameter = dwarf_tag(&entry) == DW_TAG_formal_parameter,
                    .address_class = number_in(entry, DW_AT_address_class).value_or(0),
                    .constant = number_in(entry, DW_AT_const_value)};
  Dwarf_Attribute attribute;
  if (dwarf_attr_integrate(&entry, DW_AT_location, &attribute) == nullptr) return variable;
  Dwarf_Addr base = 0;
  Lines lines;
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  for (std::ptrdiff_t at = 0; (at = dwarf_getlocations(&attribute, at, &base, &lines.first,
                                                       &lines.end, &steps, &count)) > 0;)
    variable.locations.push_back({lines, {steps, steps + count}});
  return variable;
}

void DebugInfo::fill(Scope& scope, Dwarf_Die entry) {
  scope.lines = lines_of(entry);
  if (dwarf_tag(&entry) != DW_TAG_lexical_block) scope.function = name_of(entry);
  if (dwarf_tag(&entry) == DW_TAG_inlined_subroutine) {
    const auto file = sections.files.find(number_in(entry, DW_AT_call_file).value_or(0));
    if (file != sections.files.end()) scope.call_file = file->second;
    if (scope.function.empty()) scope.function = "?";
    scope.call_line = number_in(entry, DW_AT_call_line).value_or(0);
    ++scope.inline_depth;
  }
  for (Dwarf_Die child : children_of(entry)) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
      if (!name_of(child).empty()) scope.variables.push_back(variable_of(child));
    } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) {
      fill(scope.children.emplace_back(Scope{.parent = &scope, .inline_depth = scope.inline_depth}),
           child);
    }
  }
}

const Scope* DebugInfo::scope_at(u32 line) {
  const auto found = functions_.upper_bound(line);
  if (found == functions_.end() || !found->second.lines.hold(line)) return nullptr;
  std::optional<Scope>& outermost = found->second.scope;
  if (!outermost) fill(outermost.emplace(), found->second.entry);
  const auto holds_line = [line](const Scope& scope) {
    return std::ranges::any_of(scope.lines, [line](Lines lines) { return lines.hold(line); });
  };
  for (const Scope* scope = &*outermost;;) {
    const auto inner = std::ranges::find_if(scope->children, holds_line);
    if (inner == scope->children.end()) return scope;
    scope = &*inner;
  }
}

std::optional<Variable> DebugInfo::find_global(const std::string& name) {
  if (const auto found = globals_.find(name); found != globals_.end())
    return variable_of(found->second);
  const auto found = enumerators_.find(name);
  if (found == enumerators_.end()) return std::nullopt;
  const auto& [enumerator, type] = found->second;
  return Variable{
      .name = name, .type = &types_.of(type), .constant = number_in(enumerator, DW_AT_const_value)};
}

const Type* DebugInfo::find_type(const std::string& name) {
  const auto found = named_types_.find(name);
  return found == named_types_.end() ? nullptr : &types_.of(found->second);
}

}  // namespace warpsim::debugger
