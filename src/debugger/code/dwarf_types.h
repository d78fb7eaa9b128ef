// Makes the debugger's types of those in DWARF. A typedef or a qualifier adds nothing to its type.
#pragma once

#include <elfutils/libdw.h>

#include <deque>
#include <optional>

#include "debugger/values/type.h"

namespace warpsim::debugger {

// These look in the entry's abstract origin and its declaration too.
std::optional<u64> number_in(Dwarf_Die entry, unsigned attribute);
// Demangled, as nvcc leaves some.
std::string name_of(Dwarf_Die entry);
std::vector<Dwarf_Die> children_of(Dwarf_Die entry);

class DwarfTypes {
 public:
  // Of an entry that is a type.
  const Type& of(Dwarf_Die entry);
  // The type that an entry has.
  const Type& type_in(Dwarf_Die entry);

 private:
  const Type& make(Dwarf_Die entry);
  Type& add(Dwarf_Die entry, Type::Kind kind);
  const Type& make_array(Dwarf_Die entry);
  const Type& make_enumeration(Dwarf_Die entry);
  const Type& make_record(Dwarf_Die entry);
  Type::Member make_member(Dwarf_Die entry);

  std::deque<Type> types_;
  std::map<Dwarf_Off, const Type*> known_;
  u32 depth_ = 0;
};

}  // namespace warpsim::debugger
