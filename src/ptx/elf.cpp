#include "ptx/elf.h"

#include <gelf.h>

#include <memory>

#include "base/error.h"

namespace warpsim::ptx {

bool is_elf(std::string_view file) { return file.starts_with(ELFMAG); }

std::string_view take_bytes(std::string_view& bytes, u64 count) {
  if (count > bytes.size()) fail(Status::kInvalidImage, "the GPU code is cut short or damaged");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

ElfFile::ElfFile(std::string_view file) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(
      elf_memory(const_cast<char*>(file.data()), file.size()), elf_end);
  std::size_t section_names = 0;
  if (!elf || elf_getshdrstrndx(elf.get(), &section_names) != 0) {
    fail(Status::kInvalidImage, "bad ELF file: {}", elf_errmsg(-1));
  }
  const auto text = [&elf](std::size_t table, std::size_t offset) {
    const char* found = elf_strptr(elf.get(), table, offset);
    return found == nullptr ? "" : found;
  };
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const bool in_file = header.sh_type != SHT_NOBITS && header.sh_offset <= file.size();
    sections_[text(section_names, header.sh_name)] = {
        in_file ? file.substr(header.sh_offset, header.sh_size) : "", header.sh_size};
    if (header.sh_type != SHT_SYMTAB) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      symbols_.emplace_back(text(header.sh_link, symbol.st_name));
    }
  }
}

ElfFile::Section ElfFile::section(const std::string& name) const {
  const auto found = sections_.find(name);
  return found == sections_.end() ? Section{} : found->second;
}

}  // namespace warpsim::ptx
