#include "redirect/symbol_table.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace warpsim::redirect {
namespace {

std::span<char> map_file(const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const off_t size = lseek(file, 0, SEEK_END);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (start == MAP_FAILED) return {};
  return {static_cast<char*>(start), static_cast<std::size_t>(size)};
}

}  // namespace

template <class T>
std::span<const T> SymbolTable::array_at(Elf64_Off offset, Elf64_Xword bytes) const {
  if (offset > file_.size() || bytes > file_.size() - offset) return {};
  return {reinterpret_cast<const T*>(file_.data() + offset), bytes / sizeof(T)};
}

SymbolTable::SymbolTable(const char* path, Elf64_Word type) : file_(map_file(path)) {
  const auto header = array_at<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr));
  if (header.empty()) return;
  const auto sections =
      array_at<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  const auto table = std::ranges::find(sections, type, &Elf64_Shdr::sh_type);
  if (table == sections.end() || table->sh_link >= sections.size()) return;
  names_ = array_at<char>(sections[table->sh_link].sh_offset, sections[table->sh_link].sh_size);
  if (!names_.empty() && names_.back() == '\0')
    symbols_ = array_at<Elf64_Sym>(table->sh_offset, table->sh_size);
}

SymbolTable::~SymbolTable() {
  if (!file_.empty()) munmap(file_.data(), file_.size());
}

std::string_view SymbolTable::function_name(const Elf64_Sym& symbol) const {
  const bool is_defined = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
  return is_defined && symbol.st_name < names_.size() ? &names_[symbol.st_name] : "";
}

bool SymbolTable::defines(std::string_view function) const {
  // Nearly every file is ruled out by this search, which is much the quicker.
  if (symbols_.empty() ||
      memmem(names_.data(), names_.size(), function.data(), function.size()) == nullptr)
    return false;
  return std::ranges::any_of(
      symbols_, [&](const Elf64_Sym& symbol) { return function_name(symbol) == function; });
}

}  // namespace warpsim::redirect
