// The symbols of an ELF file on disk. libelf would be a load on every process of the shell.
#pragma once

#include <elf.h>

#include <span>
#include <string_view>

namespace warpsim::redirect {

class SymbolTable {
 public:
  // `type` is SHT_SYMTAB or SHT_DYNSYM. Empty if the file has none, or is unreadable or damaged.
  SymbolTable(const char* path, Elf64_Word type);
  SymbolTable(const SymbolTable&) = delete;
  ~SymbolTable();

  [[nodiscard]] std::span<const Elf64_Sym> symbols() const { return symbols_; }
  // Null-terminated. Empty unless the file defines a function by this symbol.
  [[nodiscard]] std::string_view function_name(const Elf64_Sym& symbol) const;
  [[nodiscard]] bool defines(std::string_view function) const;

 private:
  // Empty if it is not within the file.
  template <class T>
  [[nodiscard]] std::span<const T> array_at(Elf64_Off offset, Elf64_Xword bytes) const;

  std::span<char> file_;
  std::span<const Elf64_Sym> symbols_;
  std::span<const char> names_;
};

}  // namespace warpsim::redirect
