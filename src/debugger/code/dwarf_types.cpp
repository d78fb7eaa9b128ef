#include "debugger/code/dwarf_types.h"

#include <dwarf.h>

#include "base/text.h"

namespace warpsim::debugger {
namespace {

using Kind = Type::Kind;

Kind kind_of(u64 encoding) {
  switch (encoding) {
    case DW_ATE_boolean:
      return Kind::kBool;
    case DW_ATE_float:
      return Kind::kFloat;
    case DW_ATE_signed:
    case DW_ATE_signed_char:
      return Kind::kSigned;
    default:
      return Kind::kUnsigned;
  }
}

// DWARF 2 gives it as an expression that adds a number.
u64 offset_of(Dwarf_Die member) {
  Dwarf_Attribute attribute;
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  const bool has_one =
      dwarf_getlocation(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &steps,
                        &count) == 0;
  return has_one && count == 1 ? steps[0].number : 0;
}

}  // namespace

std::optional<u64> number_in(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&entry, attribute, &found), &number) != 0)
    return std::nullopt;
  return number;
}

std::string name_of(Dwarf_Die entry) {
  const char* name = dwarf_diename(&entry);
  if (name == nullptr) return "";
  return std::string_view(name).starts_with("_Z") ? demangled(name) : name;
}

std::vector<Dwarf_Die> children_of(Dwarf_Die entry) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&entry, &child); end == 0; end = dwarf_siblingof(&child, &child))
    children.push_back(child);
  return children;
}

const Type& DwarfTypes::type_in(Dwarf_Die entry) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  const bool has_one =
      dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) != nullptr;
  return has_one ? of(type) : builtin("void");
}

const Type& DwarfTypes::of(Dwarf_Die entry) {
  constexpr u32 kDeepest = 500;
  const Dwarf_Off offset = dwarf_dieoffset(&entry);
  if (const auto found = known_.find(offset); found != known_.end()) return *found->second;
  if (depth_ == kDeepest) return builtin("void");
  ++depth_;
  const Type& type = make(entry);
  --depth_;
  known_[offset] = &type;
  return type;
}

const Type& DwarfTypes::make(Dwarf_Die entry) {
  switch (dwarf_tag(&entry)) {
    case DW_TAG_base_type:
      return add(entry, kind_of(number_in(entry, DW_AT_encoding).value_or(0)));
    case DW_TAG_pointer_type:
      return type_in(entry).pointer();
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      return type_in(entry).reference();
    case DW_TAG_array_type:
      return make_array(entry);
    case DW_TAG_enumeration_type:
      return make_enumeration(entry);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
      return make_record(entry);
    case DW_TAG_subroutine_type:
      return builtin("void");
    default:
      return type_in(entry);
  }
}

// It is known from here on, so that its members can point to it.
Type& DwarfTypes::add(Dwarf_Die entry, Kind kind) {
  Type& type = types_.emplace_back(
      Type{kind, name_of(entry), number_in(entry, DW_AT_byte_size).value_or(0)});
  known_[dwarf_dieoffset(&entry)] = &type;
  return type;
}

const Type& DwarfTypes::make_array(Dwarf_Die entry) {
  const Type* type = &type_in(entry);
  const std::vector<Dwarf_Die> extents = children_of(entry);
  std::for_each(extents.rbegin(), extents.rend(), [&type](Dwarf_Die extent) {
    const u64 beyond_last = number_in(extent, DW_AT_upper_bound).value_or(~u64{0}) + 1;
    type = &type->array(number_in(extent, DW_AT_count).value_or(beyond_last));
  });
  return *type;
}

const Type& DwarfTypes::make_enumeration(Dwarf_Die entry) {
  Type& type = add(entry, Kind::kSigned);
  const u64 unused = 64 - 8 * std::clamp<u64>(type.bytes, 1, 8);
  for (const Dwarf_Die& child : children_of(entry)) {
    const u64 bits = number_in(child, DW_AT_const_value).value_or(0);
    type.enumerators.emplace(static_cast<s64>(bits << unused) >> unused, name_of(child));
  }
  return type;
}

const Type& DwarfTypes::make_record(Dwarf_Die entry) {
  // The toolkit's 16-bit floats are structures around their bits.
  if (const std::string name = name_of(entry); name == "__half" || name == "__nv_bfloat16")
    return builtin(name);
  Type& type = add(entry, Kind::kRecord);
  for (Dwarf_Die child : children_of(entry)) {
    const bool is_static = dwarf_hasattr(&child, DW_AT_declaration) != 0;
    if ((dwarf_tag(&child) == DW_TAG_member && !is_static) ||
        dwarf_tag(&child) == DW_TAG_inheritance)
      type.members.push_back(make_member(child));
  }
  return type;
}

Type::Member DwarfTypes::make_member(Dwarf_Die entry) {
  Type::Member member{name_of(entry), &type_in(entry), offset_of(entry)};
  // nvcc writes a base class as a member of such a name.
  if (member.name.starts_with("__b_")) member.name.clear();
  member.bits = std::min<u64>(number_in(entry, DW_AT_bit_size).value_or(0), 57);
  if (member.bits == 0) return member;
  // DWARF 2 counts from the highest bit of the unit that holds the field.
  const u64 unit_end =
      8 * (member.offset + number_in(entry, DW_AT_byte_size).value_or(member.type->bytes));
  const u64 first =
      number_in(entry, DW_AT_data_bit_offset)
          .value_or(unit_end - number_in(entry, DW_AT_bit_offset).value_or(0) - member.bits);
  member.offset = first / 8;
  member.first_bit = first % 8;
  return member;
}

}  // namespace warpsim::debugger
