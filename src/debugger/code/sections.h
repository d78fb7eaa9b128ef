// With -G, a module's PTX ends in DWARF sections that are written as assembler text. This makes an
// ELF file of them. A label's address there is its line, and a variable's is made up.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/types.h"

namespace warpsim::debugger {

class Sections {
 public:
  // `text` is one module, which starts at `first_line` of the PTX.
  Sections(std::string_view text, u32 first_line);

  // The descriptor of a file in memory, which the caller closes; -1 if there are no sections.
  [[nodiscard]] int to_elf() const;
  // The variable of the PTX that an address lies in, and the offset there.
  [[nodiscard]] std::pair<std::string_view, u32> variable_at(u64 address) const;

  std::map<u64, std::string> files;  // from `.file`

 private:
  // A number that names a label, which may come later.
  struct Reference {
    std::string* section;
    std::size_t offset;
    u32 bytes;
    std::string sum;
  };

  void add_data(std::string& section, std::string_view line);
  u64 value_of(std::string_view sum);

  std::map<std::string, std::string> contents_;
  std::map<std::string, u64, std::less<>> addresses_;
  std::vector<std::string> variables_;
  std::vector<Reference> references_;
};

}  // namespace warpsim::debugger
