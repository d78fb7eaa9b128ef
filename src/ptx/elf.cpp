#include "ptx/elf.h"

#include <ar.h>
#include <gelf.h>

#include <algorithm>
#include <memory>

#include "base/error.h"

namespace warpsim::ptx {
namespace {

using ElfHandle = std::unique_ptr<Elf, int (*)(Elf*)>;

ElfHandle open_elf(std::string_view file) {
  elf_version(EV_CURRENT);
  return {elf_memory(const_cast<char*>(file.data()), file.size()), elf_end};
}

}  // namespace

bool is_elf(std::string_view file) { return file.starts_with(ELFMAG); }

bool is_cubin(std::string_view file) {
  return is_elf(file) && peek<Elf64_Ehdr>(file).e_machine == EM_CUDA;
}

bool is_archive(std::string_view file) { return file.starts_with(ARMAG); }

std::string_view elf_at(const void* file) {
  const auto* start = static_cast<const char*>(file);
  const auto header = peek<Elf64_Ehdr>({start, sizeof(Elf64_Ehdr)});
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_shentsize != sizeof(Elf64_Shdr))
    fail(Status::kInvalidImage, "the GPU code is not a 64-bit ELF file");
  u64 end = std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                     header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
  std::string_view table(start + header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  while (!table.empty()) {
    const auto section = take<Elf64_Shdr>(table);
    // NVIDIA's own types of section may have a size, yet no bytes.
    if (section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC)
      end = std::max(end, section.sh_offset + section.sh_size);
  }
  return {start, end};
}

std::vector<std::string_view> members_of(std::string_view archive) {
  const ElfHandle library = open_elf(archive);
  std::vector<std::string_view> members;
  for (Elf_Cmd next = ELF_C_READ_MMAP;;) {
    const ElfHandle member(elf_begin(-1, next, library.get()), elf_end);
    if (!member) return members;
    if (elf_kind(member.get()) == ELF_K_ELF) {
      members.push_back(
          archive.substr(elf_getbase(member.get()), elf_getarhdr(member.get())->ar_size));
    }
    next = elf_next(member.get());
  }
}

std::string_view take_bytes(std::string_view& bytes, u64 count) {
  if (count > bytes.size()) fail(Status::kInvalidImage, "the GPU code is cut short or damaged");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

ElfFile::ElfFile(std::string_view file) {
  const ElfHandle elf = open_elf(file);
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

std::vector<std::string_view> ElfFile::sections_like(std::string_view prefix) const {
  std::vector<std::string_view> found;
  for (const auto& [name, section] : sections_) {
    if (name.starts_with(prefix)) found.push_back(section.bytes);
  }
  return found;
}

}  // namespace warpsim::ptx
